"""The colour transform, written once for NumPy arrays and for torch tensors."""

from typing import Any

import numpy as np

from compositor.core.document import Colour
from compositor.core.geometry import Array


def luma(rgb: Any) -> Any:
    return 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]


def transform(rgb: Any, gain: Any, lift: Any, gamma: Any, saturation: Any) -> Any:
    """See `document.Colour`. Values run from 0 to 1, and the settings broadcast against (..., 3)."""
    grey = luma(rgb)[..., None]
    return (lift + gain * (grey + saturation * (rgb - grey)).clip(1e-4, None) ** gamma).clip(0, 1)


def recolour(rgb: Array, colour: Colour) -> Array:
    gain, lift = np.array([colour.gain, colour.lift], np.float32)
    return transform(rgb, gain, lift, colour.gamma, colour.saturation)
