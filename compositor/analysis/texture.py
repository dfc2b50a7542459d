"""Measures grain and blur."""

import math

import cv2
import numpy as np

from compositor.core.geometry import Array

_TILE = 32
_TILES_PER_SIDE = 16


def grain_of(pixels: Array) -> float:
    """The standard deviation of the noise in (H, W, 3) uint8 pixels, on a scale of 0 to 1.

    It is measured in the smoothest tiles that are neither black nor white (after Immerkær, 1996).
    """
    rows, columns = (np.linspace(0, max(side - _TILE, 0), _TILES_PER_SIDE).astype(int) for side in pixels.shape[:2])
    tiles = np.array([pixels[y : y + _TILE, x : x + _TILE, 1] for y in rows for x in columns], np.float32) / 255
    means = tiles.mean((1, 2))
    padded = np.pad(tiles[(means > 0.05) & (means < 0.85)], [(0, 0), (1, 1), (1, 1)], "reflect")
    levels = np.diff(np.diff(padded, 2, 1), 2, 2).std((1, 2)) / 6
    return float(np.percentile(levels, 10)) if len(levels) else 0.0


def edge_width(rgb: Array, inside: Array | None = None) -> float:
    """The blur of the strongest edges in (H, W, 3) uint8 pixels, as a Gaussian's sigma in pixels; 0 with no edges.

    Only edges in `inside`, an (H, W) bool mask, count.
    """
    return ridge_width(ridges_of(rgb, inside))


def ridges_of(rgb: Array, inside: Array | None = None) -> Array:
    """(N, 4) float32: the column and row of each point along an edge, and its slope under a small and a large blur."""
    grey = cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (_slope(cv2.GaussianBlur(grey, (0, 0), sigma)) for sigma in (0.6, 1.6))
    ridges = (fine >= cv2.dilate(fine, np.ones((3, 3)))) & (coarse > 3)
    rows, columns = np.divmod(np.flatnonzero(ridges if inside is None else ridges & inside), grey.shape[1])
    return np.column_stack([columns, rows, fine[rows, columns], coarse[rows, columns]]).astype(np.float32)


def ridge_width(ridges: Array) -> float:
    """`edge_width`, from some of `ridges_of`. Blur lowers a crisp edge's slope the most (Zhuo and Sim, 2011)."""
    if len(ridges) < 8:
        return 0.0
    fine, coarse = ridges[:, 2:].T
    strong = coarse >= np.median(coarse)
    ratio = max(float(np.median(fine[strong] / coarse[strong])) ** 2, 1.1)
    # Central differences blur too, by a variance of about a third.
    return math.sqrt(max((1.6**2 - ratio * 0.6**2) / (ratio - 1) - 0.33, 0.1))


def _slope(grey: Array) -> Array:
    return cv2.magnitude(cv2.Sobel(grey, -1, 1, 0, ksize=1), cv2.Sobel(grey, -1, 0, 1, ksize=1)) / 2
