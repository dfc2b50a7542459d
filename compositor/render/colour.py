"""The colour transform, written once for NumPy arrays and for torch tensors."""

from typing import Any

import numpy as np

from compositor.core.geometry import Array
from compositor.core.light import Colour


def luma(rgb: Any) -> Any:
    """From (..., 3) encoded RGB to (...) brightness on the same scale, with Rec. 601's weights."""
    return 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]


def transform(rgb: Any, gain: Any, lift: Any, gamma: Any, saturation: Any, contrast: Any, *, maths: Any = np) -> Any:
    """(..., 3) RGB from 0 to 1, changed as `light.Colour` says. The settings broadcast against it.

    For tensors, give `torch` as `maths`.
    """
    grey = luma(rgb)[..., None]
    # NumPy's own power takes three times as long.
    curved = maths.exp(gamma * maths.log((grey + saturation * (rgb - grey)).clip(1e-4, None)))
    level = (lift + gain * curved).clip(0, 1)
    return level + contrast * level * (1 - level) * (2 * level - 1)


def recolour(rgb: Array, colour: Colour) -> Array:
    """Apply a `Colour` to (..., 3) RGB from 0 to 1."""
    gain, lift, contrast = np.array([colour.gain, colour.lift, colour.contrast], np.float32)
    return transform(rgb, gain, lift, colour.gamma, colour.saturation, contrast)
