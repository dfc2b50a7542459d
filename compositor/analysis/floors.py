"""Which of the level surfaces in a depth pass are floors, as against tables, benches, wall tops and roofs.

Points are in metres: right, up from the main ground, and forward. The sizes here were set by eye.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from compositor.core.depth import PRECISION
from compositor.core.geometry import Array

_UPWARD = 0.92
"""The least upward part of a walkable surface's unit normal: a slope of 23°."""
_STEP = np.array([0.6, 0.21, 0.6])
"""How far one step goes: right, up and forward."""
_MOST_STEPS = 40
_LEAST_AREA = 8
_LEAST_WIDTH = 1.5
"""A raised surface smaller or narrower than these is furniture, unless steps lead to it."""
HIGHEST_TERRACE = 2.0
"""A higher surface is a roof, unless steps lead to it or the camera stands on it."""
_EYE_LEVELS = (0.9, 2.2)
_BODY_RADIUS = 0.25
_BODY_HEIGHTS = (0.45, 0.9, 1.4)
"""The centres of three balls of that radius, which must be empty for somebody to stand."""


class Floors(NamedTuple):
    """Two (h, w) bool masks."""

    walkable: Array
    bearing: Array
    """What bears someone whom the user puts there: that, and flat roofs."""


def floors(points: Array, inverse: Array, camera_height: float) -> Floors:
    """The floors among (h, w, 3) points, which are NaN for the sky. `inverse` is (h, w): one over their depth."""
    level, areas = _level_surfaces(points, inverse)
    patches, count = ndimage.label(level)
    patch = patches[level]
    on_level = points[level]
    if not count:
        return Floors(level, level)

    def totals(values: Array | None) -> Array:
        return np.bincount(patch, values, count + 1)

    sizes = totals(None).clip(1)
    area = totals(areas[level])
    # A rectangle's length is the square root of 12 times its variance along it.
    variance = sum(totals(areas[level] * axis**2) / area.clip(1e-9) for axis in on_level.T[::2].astype(float))
    variance -= sum((totals(areas[level] * axis) / area.clip(1e-9)) ** 2 for axis in on_level.T[::2].astype(float))
    large = (area > _LEAST_AREA) & (area > _LEAST_WIDTH * np.sqrt(12 * np.maximum(variance, 0)))
    height = totals(on_level[:, 1]) / sizes
    under_camera = (camera_height - height > _EYE_LEVELS[0]) & (camera_height - height < _EYE_LEVELS[1])
    at_ground = totals(np.abs(on_level[:, 1]) < _STEP[1]) > 0.02 * sizes
    walkable = _reached(on_level, patch, at_ground | large & ((height < HIGHEST_TERRACE) | under_camera))
    return Floors(walkable[patches], (walkable | large)[patches])


def has_headroom(feet: Array, things: Array) -> Array:
    """(N,) bool: whether a body standing at each of the (N, 3) `feet` is clear of the (M, 3) points of `things`."""
    tree = KDTree(things, balanced_tree=False, compact_nodes=False)
    gaps = [tree.query(feet + np.array([0, up, 0]), distance_upper_bound=_BODY_RADIUS)[0] for up in _BODY_HEIGHTS]
    return np.asarray(np.isinf(gaps).all(0))


def _level_surfaces(points: Array, inverse: Array) -> tuple[Array, Array]:
    """(h, w) bool: where the surface is smooth and faces up. And (h, w): the square metres that each sample covers."""
    down, across = np.gradient(points, axis=(0, 1))
    normals = np.cross(across, down)
    areas = np.linalg.norm(normals, axis=-1)
    level = normals[..., 1] > _UPWARD * areas
    # Seen at a grazing angle, the gap behind a table's edge would pass for a level surface.
    for kernel in (np.array([[1, -2, 1]]), np.array([[1], [-2], [1]])):
        level &= np.abs(cv2.filter2D(inverse, -1, kernel)) < PRECISION * inverse + _rise_per_row(inverse) / 4
    return level, areas


def _rise_per_row(inverse: Array) -> Array:
    """(h, w): the smaller of each sample's differences from those above and below it."""
    steps = np.abs(np.diff(inverse, axis=0, prepend=np.inf, append=np.inf))
    return np.minimum(steps[1:], steps[:-1])


def _reached(points: Array, patch: Array, start: Array) -> Array:
    """For each patch, whether steps lead to it from one that `start` marks. `patch` is that of each (N, 3) point."""
    # One point in each part of a step's reach is enough.
    scaled = points / _STEP
    cells = np.rint(3 * scaled).astype(np.int64) @ (1, 2**18, 2**32) + (patch.astype(np.int64) << 50)
    kept = np.unique(cells, return_index=True)[1]
    scaled = scaled[kept]
    patch = patch[kept]
    reached = start.copy()
    fresh = start
    for _ in range(_MOST_STEPS):
        waiting = ~reached[patch]
        if not (waiting.any() and fresh.any()):
            break
        gaps = KDTree(scaled[fresh[patch]]).query(scaled[waiting], p=np.inf, distance_upper_bound=1)[0]
        fresh = np.bincount(patch[waiting][np.isfinite(gaps)], minlength=len(start)) > 0
        reached |= fresh
    return reached
