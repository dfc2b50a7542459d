"""Trains the colour network: recolour real people, and learn to undo it from their surroundings."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import nn
from tqdm import tqdm, trange

from compositor.analysis.light_features import SAMPLES, body_samples, scene_samples, statistics
from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array
from compositor.lighting import harmonize
from compositor.networks import runtime
from compositor.networks.weights import Weights
from compositor.render.colour import transform

EPOCHS = 400
_BATCH = 128
_WIDTH = 256
_AMOUNTS = (0.3, 1.6)
"""The range of `relight`'s amount, so that the network learns to tell a slight change from a gross one."""
_PUSHED = 0.25
"""The share of people who are pushed towards another photo's light instead."""
_ALONG = np.arange(SAMPLES, dtype=np.float32) * 0.6180339887 % 1
_ROWS = np.stack([_ALONG, _ALONG / 5, (2 + _ALONG) / 3])[..., None] - 0.5
"""(3, SAMPLES, 1): about where each of the `body_samples` lies, from -0.5 at the head to 0.5 at the feet."""


def sizeable_people(photo: CocoPhoto) -> list[Instance]:
    """Those who are taller than wide, and cover over 1,000 pixels and under 30% of the photo."""
    frame = photo.size[0] * photo.size[1]
    return [p for p in photo.people if 1000 < p.area < 0.3 * frame and p.box.height > p.box.width]


def bodies(photo: CocoPhoto) -> Iterator[tuple[Array, Array, Array]]:
    """For each sizeable person: the (H, W, 3) uint8 photo, their eroded (H, W) bool mask, and their `scene_samples`."""
    people = sizeable_people(photo)
    pixels = photo.pixels() if people else np.empty(0)
    for person in people:
        mask = photo.mask(person).astype(np.uint8)
        inside = cv2.erode(mask, np.ones((3, 3))) > 0
        around = cv2.dilate(mask, np.ones((7, 7))) > 0
        if inside.sum() > 300:
            yield pixels, inside, scene_samples(pixels, person.box, around)


def relight(samples: Array, random: np.random.Generator, amount: Array | float = 1) -> Array:
    """Give each row of (N, ..., 3) samples a random exposure, white balance, black level, tone curve and saturation.

    Values run from 0 to 1. `amount` is the standard deviation of the change, in units of the network's outputs.
    """
    outputs = amount * random.normal(size=(len(samples), *[1] * (samples.ndim - 2), harmonize.OUTPUTS))
    return transform(samples, *harmonize.settings(outputs.astype(np.float32))[:-1])


def _mismatched(true: Array, random: np.random.Generator) -> Array:
    """(N, 3, SAMPLES, 3): the people of (N, 6, SAMPLES, 3) examples, as if they came from other photos."""
    bodies = true[:, :3]
    amounts = random.uniform(*_AMOUNTS, (len(true), 1, 1, 1))
    bounce = harmonize.settings(amounts * random.normal(size=(len(true), 1, 1, harmonize.OUTPUTS)))[-1]
    shown = relight(bodies * np.exp(bounce * _ROWS, dtype=np.float32), random, amounts)
    # The mean and spread of someone in another photo, part of the way.
    pushed = random.random(len(true)) < _PUSHED
    own, other = bodies[pushed], np.roll(bodies, 1, 0)[pushed]
    (mean, spread), (new_mean, new_spread) = (
        (b[:, :1].mean(2, keepdims=True), b[:, :1].std((2, 3), keepdims=True) + 0.02) for b in (own, other)
    )
    moved = (own - mean) * new_spread / spread + new_mean
    shown[pushed] = (own + random.uniform(0.3, 1, (len(own), 1, 1, 1)) * (moved - own)).clip(0, 1)
    return shown


def train(photos: list[CocoPhoto], weights: Weights, epochs: int = EPOCHS) -> None:
    """Train on the photos' people, and write the network to `weights`."""
    examples = np.stack(
        [
            np.concatenate([body_samples(pixels, inside), around])
            for photo in tqdm(photos, "Sampling people")
            for pixels, inside, around in bodies(photo)
        ]
    )
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Linear(_inputs(examples[0, :3], examples[0]).size, _WIDTH), nn.ReLU(), nn.Dropout(0.15)),
        *(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, harmonize.OUTPUTS)),
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    batches = max(len(examples) // _BATCH, 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=epochs * batches)
    for _ in trange(epochs, desc="Training the colour network"):
        for indices in np.array_split(random.permutation(len(examples)), batches):
            # Relighting a whole photo makes a new, equally true example, and ties the person to the surroundings.
            true = relight(examples[indices], random, 0.6)
            shown = _mismatched(true, random)
            outputs = network(torch.tensor(_inputs(shown, true)))[:, None]
            *colour, bounce = harmonize.settings(outputs, torch)
            restored = (
                transform(torch.tensor(shown[:, 0]), *colour, maths=torch) * (bounce * torch.tensor(_ROWS[0])).exp()
            )
            loss = 100 * (restored - torch.tensor(true[:, 0])).square().mean() + 0.005 * outputs.square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    runtime.store(network, weights, {photo.id for photo in photos}, people=len(examples))


def _inputs(body: Array, example: Array) -> Array:
    """What the network sees of a person's samples, in the surroundings of an example."""
    return np.concatenate([harmonize.body_features(body), statistics(example[..., 3:, :, :])], -1)
