"""Measures from which side a cut-out was lit in its own photo."""

import numpy as np

from compositor.core.geometry import Array, shrink
from compositor.render.body import normals
from compositor.render.colour import luma

_DETAIL = 128
_BANDS = 16


def shading_slope(rgba: Array, pattern: Array) -> tuple[float, float]:
    """Regress an (h, w, 4) uint8 cut-out's log brightness on an (h, w) pattern.

    Returns their covariance and the pattern's variance, whose ratio is the slope. Clothes differ mostly from top to
    bottom, so each horizontal band of the body has its own mean taken out.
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
    """For an (h, w, 4) uint8 cut-out: how much brighter, in log units, its surfaces are facing right than facing us."""
    small = shrink(cutout, _DETAIL)
    product, square = shading_slope(small, normals(small[..., 3] / np.float32(255))[..., 0])
    return product / (square + 1e-3)
