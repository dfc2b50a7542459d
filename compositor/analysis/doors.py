"""Finds doors, with a logistic probe on DINOv2's patches."""

from functools import cache

import numpy as np
from scipy import ndimage
from scipy.special import expit

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, resize
from compositor.networks import weights

_SURE = 0.6
"""Some of a door has at least this probability. By eye."""
_OUTLINE = 0.35
"""The probability at its outline. By eye."""


def doors(scene: Scene) -> list[Box]:
    """The box of each door, or row of doors, in the view's pixels."""
    chances = resize(expit(probe_inputs(scene.patches) @ _probe()), scene.size)
    labels, _ = ndimage.label(chances > _OUTLINE)
    return [
        Box(columns.start, rows.start, columns.stop, rows.stop)
        for rows, columns in ndimage.find_objects(labels)
        if chances[rows, columns].max() > _SURE
    ]


def probe_inputs(patches: Array) -> Array:
    """From (rows, columns, 384) to (rows, columns, 769): each patch, the mean of the 3 × 3 around it, and a 1."""
    patches = patches.astype(np.float32)
    padded = np.pad(patches, [(1, 1), (1, 1), (0, 0)], "edge")
    columns = padded[:-2] + padded[1:-1] + padded[2:]
    around = (columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]) / 9
    return np.dstack([patches, around, np.ones(patches.shape[:2], np.float32)])


@cache
def _probe() -> Array:
    return weights.DOORS.read()[0]["probe"]
