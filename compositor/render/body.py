"""The rough shape of a body, from its outline alone: which way its surface faces, and where it meets the ground."""

from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.geometry import Array, resize, shrink, size_of

_DETAIL = 160
"""Normals are smooth, so they are worked out for a person at most this many pixels tall."""
_LIMB = 0.09
"""The widest part of a body is about this many heights in radius."""
_STRIDE = 0.3
"""How much farther away one foot may be than the other, in heights."""
_HIGHEST_SOLE = 0.11
"""How far above the lower foot the other may be and still rest on the ground, in heights. By eye."""


class Footing(NamedTuple):
    """Where a person's outline meets the ground."""

    soles: Array
    """(h, w) float32: 1 along the soles that touch the ground."""
    ground: Array
    """(w,): the row of the ground under each column: that of each sole, and interpolated between them."""


def normals(alpha: Array) -> Array:
    """(h, w, 3) float32: right, up and towards the camera, as if an (h, w) outline from 0 to 1 were inflated.

    Each limb becomes a round tube, as wide as it looks.
    """
    small = shrink(alpha, _DETAIL)
    depth = cv2.distanceTransform(np.pad(small > 0.5, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    reach = max(_LIMB * len(small), 1)
    radius = cv2.GaussianBlur(cv2.dilate(depth, np.ones((round(reach) | 1,) * 2)), (0, 0), reach / 3)
    smooth = cv2.GaussianBlur(depth, (0, 0), max(reach / 8, 0.7), borderType=cv2.BORDER_CONSTANT)
    inward = np.dstack([cv2.Sobel(smooth, -1, *axis, borderType=cv2.BORDER_CONSTANT) for axis in ((1, 0), (0, 1))]) / 8
    slant = (1 - depth / np.maximum(radius, 1)).clip(0, 0.97)[..., None] ** 0.8
    facing = (
        inward / np.maximum(np.linalg.norm(inward, axis=-1, keepdims=True), 0.5) * slant * np.array([-1, 1], np.float32)
    )
    return resize(np.dstack([facing, np.sqrt(1 - (facing**2).sum(-1))]), size_of(alpha))


def facing_light(surface: Array, to_light: Array) -> Array:
    """(h, w), from about 0 to 1: the brightness of (h, w, 3) normals, lit from the unit vector `to_light`.

    It rises quickly past the edge of the shadow and then levels off, as encoded brightness does.
    """
    return np.sqrt((surface @ to_light + 0.08).clip(0, 1) + 0.02)


def footing(alpha: Array, squash: float = 0) -> Footing:
    """Find the soles in an (h, w) alpha from 0 to 1 that spans the person. `squash` is as in `Perspective`."""
    height = len(alpha)
    solid = alpha >= min(0.5, alpha.max())
    lowest = np.where(solid.any(0), height - np.argmax(solid[::-1], 0), 0).astype(np.float32)
    nearby = cv2.dilate(lowest[None], np.ones((1, round(0.05 * height) | 1)))[0]
    highest = max(_HIGHEST_SOLE, _STRIDE * squash) * height
    touching = (lowest > lowest.max() - highest) & (lowest > nearby - 0.02 * height)
    soles = touching & (np.abs(np.arange(height)[:, None] + 1 - lowest) < max(0.012 * height, 0.5))
    ground = np.interp(np.arange(len(lowest)), np.flatnonzero(touching), nearby[touching])
    return Footing(soles.astype(np.float32), ground.astype(np.float32))
