"""Trains the presence probe on COCO's boxes: some patch in each box must score high, and none outside them all."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from compositor.analysis.objects import LANDMARKS
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Transform, size_of
from compositor.networks import presence
from compositor.networks.weights import Weights
from compositor.research.training.features import Features
from compositor.research.training.strips import tests_scale

EPOCHS = 10
_HIDDEN = 48
_BATCH = 8
_SHORTEST = 0.05
"""A box shorter than this share of the photo's height need not be found."""
_HARDEST = 8
"""How many of the best-scoring patches are learned from, in each box and outside them."""
_HELD_OUT = 5
"""One photo in this many only sets the threshold."""
_RECALL = 0.97
"""The share of held-out boxes that score above it. A photo is missed only if all of its boxes are."""


class _Example(NamedTuple):
    patches: Array
    """(N, 384)."""
    boxes: Array
    """(boxes, N) bool: the patches in each."""
    outside: Array
    """(N,) bool."""


def train(photos: list[CocoPhoto], features: Features, weights: Weights, epochs: int = EPOCHS) -> None:
    photos = [photo for photo in photos if not tests_scale(photo)]
    examples = [_example(photo, features.of(photo)) for photo in tqdm(photos, "Describing photos")]
    tensors = _fit([example for index, example in enumerate(examples) if index % _HELD_OUT], epochs)
    tensors["threshold"] = np.zeros(1, np.float32)
    best = [
        np.where(example.boxes, presence.scores(example.patches, tensors), -np.inf).max(1)
        for example in examples[::_HELD_OUT]
    ]
    tensors["threshold"] += np.quantile(np.concatenate(best), 1 - _RECALL)
    weights.write(tensors, {photo.id for photo in photos})


def _example(photo: CocoPhoto, patches: Array) -> _Example:
    to_grid = Transform.between(photo.size, size_of(patches))
    outside = np.ones(patches.shape[:2], bool)
    boxes = []
    for one in photo.instances:
        if one.category in LANDMARKS:
            to_grid.box(one.box).padded(1, 1).crop(outside)[:] = False
            inside = np.zeros_like(outside)
            to_grid.box(one.box).crop(inside)[:] = True
            if one.box.height > _SHORTEST * photo.size[1] and inside.any():
                boxes.append(inside)
    return _Example(patches.reshape(outside.size, -1), np.array(boxes, bool).reshape(-1, outside.size), outside.ravel())


def _fit(examples: list[_Example], epochs: int) -> dict[str, Array]:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    first, last = torch.nn.Linear(examples[0].patches.shape[1], _HIDDEN), torch.nn.Linear(_HIDDEN, 1)
    network = torch.nn.Sequential(first, torch.nn.ReLU(), torch.nn.Dropout(0.2), last)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // _BATCH, 1))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=len(batches) + 20)
    for batch in tqdm(batches, "Training the presence probe"):
        optimizer.zero_grad()
        for example in (examples[index] for index in batch):
            _loss(network(torch.tensor(example.patches).float())[:, 0], example).backward()
        optimizer.step()
        schedule.step()
    tensors = {"hidden": first.weight.T, "bias": first.bias, "out": last.weight[0]}
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def _loss(scores: torch.Tensor, example: _Example) -> torch.Tensor:
    outside = scores.masked_fill(~torch.tensor(example.outside), -torch.inf).topk(_HARDEST).values
    inside = torch.where(torch.tensor(example.boxes), scores, -torch.inf).topk(_HARDEST).values
    # A small box has few patches, and only about a quarter of them need show its object.
    counted = torch.arange(_HARDEST) < torch.tensor(example.boxes).sum(1, keepdim=True) / 4
    means = torch.where(counted, inside, 0).sum(1) / counted.sum(1)
    return functional.softplus(outside).mean() + functional.softplus(-means).sum() / max(len(means), 1) ** 0.7
