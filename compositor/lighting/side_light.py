"""Measures from which side a cut-out was lit in its own photo."""

import numpy as np

from compositor.core.geometry import Array, shrink
from compositor.render.body import normals
from compositor.render.colour import luma

_DETAIL = 128
_BANDS = 16


def shading_slope(rgba: Array, pattern: Array) -> tuple[float, float]:
    """Regresses a uint8 cut-out's log brightness on an (h, w) pattern: the sums whose ratio is the slope.

    Clothes differ mostly from top to bottom, so each level band of the body is compared only with itself.
    """
    inside = rgba[..., 3] > 0.85 * rgba[..., 3].max()
    bands = (np.nonzero(inside)[0] * _BANDS // len(rgba)).astype(int)
    counts = np.bincount(bands).clip(1)
    brightness, shape = (
        values - (np.bincount(bands, values) / counts)[bands]
        for values in (np.log(luma(rgba[inside].astype(np.float32)) + 12), pattern[inside])
    )
    return float(np.mean(brightness.clip(-0.8, 0.8) * shape)), float(np.mean(shape**2))


def side_light(cutout: Array) -> float:
    """How much brighter, in log units, a surface that faces right is than one that faces the camera."""
    small = shrink(cutout, _DETAIL)
    product, square = shading_slope(small, normals(small[..., 3] / np.float32(255))[..., 0])
    return product / (square + 1e-3)
