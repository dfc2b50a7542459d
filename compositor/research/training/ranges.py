"""Measures what the layers of DINOv2 and DETR are given on real photos, so that they can be rounded to 8 bits."""

from collections import defaultdict
from functools import partial

import numpy as np
import torch
from tqdm import tqdm

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array
from compositor.networks import detr, dino, eight_bit, modules, runtime
from compositor.networks.weights import Weights

_PHOTOS = 32
_INPUTS = {"dino": dino.sized, "detr": detr.sized}
_EXACT = ("projection", "model.conv1", "class_labels_classifier", "bbox_predictor", "decoder")
"""Parts of the paths of layers that stay in floats: those that read pixels, and those near DETR's outputs."""


def train(photos: list[CocoPhoto], weights: Weights) -> None:
    photos = photos[:: max(len(photos) // _PHOTOS, 1)][:_PHOTOS]
    seen: dict[str, list[Array]] = defaultdict(list)
    for name, sized in _INPUTS.items():
        network, *_ = modules.BUILDERS[name]()
        for path, layer in eight_bit.layers(network):
            if not any(part in path for part in _EXACT):
                layer.register_forward_pre_hook(partial(_note, seen[eight_bit.key_of(layer)]))
        for photo in tqdm(photos, f"Measuring {name}"):
            with torch.no_grad(), runtime.autocast(enabled=False):
                network(runtime.tensor(sized(photo.pixels())[None]))
    weights.write({key: _range(np.array(each)) for key, each in seen.items()}, {photo.id for photo in photos})


def _note(seen: list[Array], layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
    values = inputs[0][0] if isinstance(layer, torch.nn.Linear) else inputs[0][0].flatten(1).T
    seen.append(runtime.array(torch.stack([values.amin(0), values.mean(0), values.amax(0)])))


def _range(each: Array) -> Array:
    """From (photos, 3, channels) to (3, channels). Clipping even rare extremes spoils DINOv2's patches."""
    return np.stack([each[:, 0].min(0), each[:, 1].mean(0), each[:, 2].max(0)])
