"""Draws a cut-out as a figure of white clay, under an even sky. The sun is added as for anyone else."""

import cv2
import numpy as np

from compositor.core.geometry import Array
from compositor.render.body import normals
from compositor.render.colour import luma

# All by eye.
_WHITE = np.array([0.95, 0.945, 0.93], np.float32)
_SKY = np.array([-0.3, 0.65, 0.7], np.float32)
"""Where most light comes from: right, up and towards the camera."""
_DARKEST = 0.5
"""The brightness of a surface that faces away from it."""
_AT_FEET = 0.9
"""How much of the light reaches the shoes."""
_FOLDS = (0.003, 0.014)
"""The sigmas, in heights of the person, between which a change of brightness is taken for a fold or a feature."""
_RELIEF = 0.11
"""How much the deepest fold darkens the clay."""


def clay(rgba: Array) -> Array:
    """(h, w, 3) from 0 to 1, for an (h, w, 4) float32 cut-out. The outline gives the form, and the photo its folds."""
    alpha = rgba[..., 3]
    lit = (0.5 + 0.5 * normals(alpha) @ _SKY) ** 1.5
    shade = (_DARKEST + (1 - _DARKEST) * lit + _RELIEF * _relief(rgba)) * 1.08
    shade *= np.linspace(1, _AT_FEET, len(alpha), dtype=np.float32)[:, None]
    return (shade[..., None] * _WHITE).clip(0, 1)


def _relief(rgba: Array) -> Array:
    """(h, w) from -1 to 1: how much brighter each point is than those around it. Strong patterns are flattened."""
    alpha = rgba[..., 3]
    weighted = np.dstack([np.log(luma(rgba[..., :3]) + 0.08) * alpha, alpha])

    def blurred(share: float) -> Array:
        sums = cv2.GaussianBlur(weighted, (0, 0), max(share * len(alpha), 0.4))
        return sums[..., 0] / np.maximum(sums[..., 1], 1e-3)

    return np.tanh(5 * (blurred(_FOLDS[0]) - blurred(_FOLDS[1])))
