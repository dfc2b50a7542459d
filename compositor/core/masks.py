"""Masks that a document can hold: a grid that spans the photo, in COCO's compressed run-length code."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from pycocotools import mask as rle

from compositor.core.geometry import Array, Box, Point, Size, Transform, shrink, size_of, size_within, warp
from compositor.core.photo import Photo, PhotoError, check_shape

GRID = 2048
"""The longer side of a new mask, at most."""


class Mask(NamedTuple):
    width: int
    height: int
    counts: str

    @classmethod
    def of(cls, inside: Array) -> "Mask":
        """From an (H, W) bool array."""
        return cls(*size_of(inside), rle.encode(np.asfortranarray(inside, np.uint8))["counts"].decode())

    def grid(self) -> Array:
        """(height, width) uint8, 0 or 255. Shared, so do not change it."""
        return _decode(self)

    def within(self, window: Box, size: Size) -> Array:
        """(h, w) uint8, with a soft edge, for a window of whole pixels in a photo of this size."""
        drawn = warp(self.grid(), Box(0, 0, *size), window, cv2.BORDER_REPLICATE)
        return cv2.GaussianBlur(drawn, (0, 0), 0.5 * max(size[0] / self.width, 1))


def brushed(mask: Mask | None, size: Size, points: list[Point], radius: float, add: bool) -> Mask | None:
    """The mask with a stroke, given in the pixels of a photo of this size, added or rubbed out. None if empty."""
    grid = mask.grid().copy() if mask else np.zeros(size_within(size, GRID)[::-1], np.uint8)
    to_grid = Transform.between(size, size_of(grid))
    path = np.array([to_grid.point(point) for point in [points[0], *points]], np.int32)
    cv2.polylines(grid, [path], False, 255 if add else 0, max(round(2 * radius * to_grid.sx), 1))
    return Mask.of(grid > 0) if grid.any() else None


def ground_mask(picture: Photo, size: Size, name: str = "ground mask") -> Mask:
    """From a picture that is white where people can stand. It has the shape of a photo of `size`, at any resolution."""
    check_shape(name, picture.size, size)
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    if picture.alpha is not None:
        grey = cv2.multiply(grey, picture.alpha, scale=1 / 255)
    inside = shrink(grey, GRID) > 127
    if not inside.any():
        raise PhotoError(f"The {name} has no white. Make it white where people can stand.")
    return Mask.of(inside)


def stability(logits: Array, step: float = 1) -> float:
    """SAM's stability score, 0 to 1: the area of `logits > step` over the area of `logits > -step`."""
    return (logits > step).sum() / max((logits > -step).sum(), 1)


@lru_cache(maxsize=24)
def _decode(mask: Mask) -> Array:
    return np.ascontiguousarray(rle.decode({"size": [mask.height, mask.width], "counts": mask.counts})) * np.uint8(255)
