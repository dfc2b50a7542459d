"""Trains the two probes of `render.sun`, from photos that are model-labelled as sunlit or softly lit."""

import json

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from compositor.analysis.scene import Scene
from compositor.analysis.sun import LIKELIEST, ground_patches, sun_features
from compositor.assets import ASSETS
from compositor.core.coco import CocoError, CocoPhoto
from compositor.core.geometry import Array
from compositor.core.photo import Photo
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights

LABELS = ASSETS / "labels" / "sunlight.json"
_STEPS = 120


def fit(bags: list[Array], labels: Array, penalty: float, likeliest: int) -> Array:
    """Ridge logistic regression: a weight for each feature, then the bias.

    Each photo is an (N, features) bag, scored by its likeliest rows. That finds shadows without any outline of one.
    """
    features = pad_sequence([torch.tensor(bag).float() for bag in bags], batch_first=True)
    padding = ~features.any(-1)
    weight, bias = torch.zeros(features.shape[-1], requires_grad=True), torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.Adam([{"params": [weight], "lr": 0.005}, {"params": [bias], "lr": 0.05}])
    for _ in range(_STEPS):
        logits = (features @ weight).masked_fill(padding, -20).topk(likeliest).values.mean(1) + bias
        loss = functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels).float())
        optimizer.zero_grad()
        (loss + penalty * weight.square().sum()).backward()
        optimizer.step()
    return torch.cat([weight, bias]).detach().numpy()


def fit_probes(scenes: list[Scene], sunny: Array) -> dict[str, Array]:
    features = np.array([sun_features(scene) for scene in scenes])
    mean, spread = features.mean(0), features.std(0) + 1e-6
    whole = fit(list(((features - mean) / spread)[:, None]), sunny, penalty=0.035, likeliest=1)
    return {
        "photo": np.append(whole[:-1] / spread, whole[-1] - whole[:-1] @ (mean / spread)).astype(np.float32),
        "patch": fit([scene.patches[ground_patches(scene)] for scene in scenes], sunny, 0.3, LIKELIEST),
    }


def train(photos: list[CocoPhoto], weights: Weights) -> None:
    labels, networks = json.loads(LABELS.read_bytes()), Networks()
    labelled = {*labels["sun"], *labels["soft"]}
    known = [photo for photo in photos if photo.id in labelled]
    if not known:
        raise CocoError(f"None of these photos is listed in {LABELS}.")
    scenes = [Scene.of(Photo(photo.pixels()), networks) for photo in known]
    for scene in tqdm(scenes, "Embedding photos"):
        ground_patches(scene)
    sunny = np.isin([photo.id for photo in known], labels["sun"])
    weights.write(fit_probes(scenes, sunny), {photo.id for photo in known})
