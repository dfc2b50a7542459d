"""From linear light to 8-bit sRGB."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from compositor.core.decoding.colour import converted, finite, linear_to_srgb, to_bytes, to_words
from compositor.core.decoding.frame import Frame, UnsupportedError
from compositor.core.geometry import Array

HIGHLIGHTS_NOTE = "The photo is HDR and the result is not, so its highlights were compressed."
_KNEE = 0.75
"""By eye: linear values below this stay as they are when highlights are compressed."""
_PEAK_PERCENTILE = 99
"""By eye: what is brighter, such as lamps and glints, is clipped and does not dim the rest."""
_HDR_PEAK = 1.1
"""By eye: compression noise alone lifts white up to about this."""
_MAX_MEDIAN = 8
"""By eye: a photo whose median is three stops above white does not use 1 for white."""
_BAND_PIXELS = 2**20
"""Converted at a time, to bound memory."""


def tone_mapped(
    samples: Array, to_linear: Callable[[Array], Array], profile: bytes | None, words: Array | None = None
) -> Frame:
    """8-bit sRGB from deep samples, (H, W, channels). The same is written in 16 bits to `words`, (H, W, 3), if given.

    `to_linear` turns any rows of them into (h, w, 3) values with white at 1, which `profile` describes; without one
    they are linear sRGB. Light above white is compressed if there is much of it, and else clipped.
    """

    def light(rows: Array) -> Array:
        return np.maximum(converted(finite(to_linear(rows)), profile, None), 0)

    height, width = samples.shape[:2]
    step = max(height, width) // 512 + 1
    brightness = light(samples[::step, ::step]).max(axis=-1)
    if np.median(brightness) > _MAX_MEDIAN:
        raise UnsupportedError("Most of the photo is far brighter than white. Expose it so that white is 1.")
    peak = float(np.percentile(brightness, _PEAK_PERCENTILE))
    compress = peak > _HDR_PEAK
    pixels = np.empty((height, width, 3), np.uint8)
    band = _BAND_PIXELS // width
    for top in range(0, height, band):
        rows = light(samples[top : top + band])
        encoded = linear_to_srgb(_compressed(rows, peak) if compress else rows)
        pixels[top : top + band] = to_bytes(encoded)
        if words is not None:
            words[top : top + band] = to_words(encoded)
    return Frame(Image.fromarray(pixels), (HIGHLIGHTS_NOTE,) if compress else ())


def tone_mapped_with_alpha(samples: Array, profile: bytes | None, premultiplied: bool) -> Frame:
    """Like `tone_mapped`, for linear (H, W, 3) RGB or (H, W, 4) RGBA."""
    has_alpha = samples.shape[-1] == 4

    def straight(rows: Array) -> Array:
        colour = rows[..., :3].astype(np.float32)
        if has_alpha and premultiplied:
            np.divide(colour, rows[..., 3:], out=colour, where=rows[..., 3:] > 0)
        return colour

    frame = tone_mapped(samples, straight, profile)
    if has_alpha:
        frame.image.putalpha(Image.fromarray(to_bytes(samples[..., 3].astype(np.float32))))
    return frame


def _compressed(light: Array, peak: float) -> Array:
    """Reinhard et al.'s (2002) curve with a white point, applied above the knee, so that `peak` becomes 1."""
    excess = np.maximum(light - _KNEE, 0) / (1 - _KNEE)
    white = (peak - _KNEE) / (1 - _KNEE)
    return np.minimum(light, _KNEE) + (1 - _KNEE) * excess * (1 + excess / white**2) / (1 + excess)
