"""Trains the door probe on DoorDetect's boxes, with COCO's photos as examples of everything else."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from compositor.analysis.doors import probe_inputs
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Transform, size_of
from compositor.core.photo import read_srgb
from compositor.networks.weights import Weights
from compositor.research.scenes.doors import door_boxes
from compositor.research.training.features import Features

_COCO_PHOTOS = 900
_DOOR_PATCHES = 40
_OTHER_PATCHES = 100
"""The most of each kind that one photo gives."""
_PENALTY = 4e-3
_HELD_OUT = 5
"""One photo in this many is left out of a first fit, to measure it."""


def train(photos: list[CocoPhoto], data: Path, features: Features, weights: Weights) -> None:
    """Write the probe to `weights`, with the precision and recall of held-out patches in its record."""
    photos = photos[:_COCO_PHOTOS]
    random = np.random.default_rng(0)
    examples = []
    for patches, inside, outside in tqdm(_labelled(photos, data, features), "Describing doors"):
        inputs = probe_inputs(patches)
        door = random.permutation(inputs[inside])[:_DOOR_PATCHES]
        other = random.permutation(inputs[outside])[:_OTHER_PATCHES]
        examples.append((np.vstack([door, other]), np.arange(len(door) + len(other)) < len(door)))
    inputs = np.vstack([example[0] for example in examples])
    true = np.concatenate([example[1] for example in examples])
    held_out = np.concatenate([np.full(len(one[1]), index % _HELD_OUT == 0) for index, one in enumerate(examples)])
    found = inputs[held_out] @ fit(inputs[~held_out], true[~held_out]) > 0
    hits = int((found & true[held_out]).sum())
    weights.write(
        {"probe": fit(inputs, true)},
        {photo.id for photo in photos},
        precision=round(hits / max(int(found.sum()), 1), 3),
        recall=round(hits / max(int(true[held_out].sum()), 1), 3),
    )


def fit(inputs: Array, true: Array) -> Array:
    """(F,) float32: logistic regression's weights, for (N, F) float32 inputs whose last column is 1, and (N,) bool."""

    def loss(probe: Array) -> tuple[float, Array]:
        logits = inputs @ probe.astype(np.float32)
        error = np.logaddexp(0, np.where(true, -logits, logits)).mean()
        penalised = np.append(probe[:-1], 0)
        gradient = (expit(logits) - true) @ inputs / len(true) + 2 * _PENALTY * penalised
        return float(error + _PENALTY * penalised @ penalised), gradient

    result = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return result.x.astype(np.float32)


def _labelled(photos: list[CocoPhoto], data: Path, features: Features) -> Iterator[tuple[Array, Array, Array]]:
    """For each photo: its patches, and two (rows, columns) bool grids of those well inside and well outside doors."""
    for path, boxes in door_boxes(data):
        patches = features.named(f"door-{path.stem}", partial(read_srgb, path))
        to_grid = Transform.between((1, 1), size_of(patches))
        inside = np.zeros(patches.shape[:2], bool)
        outside = np.ones_like(inside)
        for box in map(to_grid.box, boxes):
            box.padded(-0.5, -0.5).crop(inside)[:] = True
            box.crop(outside)[:] = False
        yield patches, inside, outside
    for photo in photos:
        patches = features.of(photo)
        yield patches, np.zeros(patches.shape[:2], bool), np.ones(patches.shape[:2], bool)
