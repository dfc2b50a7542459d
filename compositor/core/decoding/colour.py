"""Transfer curves, ICC profiles made from primaries, and the way from linear light to 8-bit sRGB."""

import io
import struct
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from compositor.core.decoding.frame import Frame, UnsupportedError
from compositor.core.geometry import Array

Chromaticities = tuple[float, ...]
"""CIE x and y of white, red, green and blue: eight numbers."""
SRGB: Chromaticities = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
SRGB_PROFILE = ImageCms.createProfile("sRGB")
HIGHLIGHTS_NOTE = "The photo is HDR and the result is not, so its highlights were compressed."

_SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
"""From IEC 61966-2-1."""
_WHITE_NITS = 203
"""Diffuse white in HDR, from ITU-R BT.2408."""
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


def srgb_to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((np.maximum(values, 0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: Array) -> Array:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055)


def pq_to_linear(values: Array) -> Array:
    """ITU-R BT.2100's perceptual quantizer, from 0 to 1, to light with diffuse white at 1."""
    root = values ** (1 / 78.84375)
    nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return nits / _WHITE_NITS


def hlg_to_linear(values: Array) -> Array:
    """(..., 3) of ITU-R BT.2100's hybrid log-gamma, to a 1,000-nit display's light with diffuse white at 1."""
    scene = np.where(values <= 0.5, values**2 / 3, (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    luminance = np.average(scene, axis=-1, weights=(0.2627, 0.678, 0.0593), keepdims=True)
    return 1000 * luminance**0.2 * scene / _WHITE_NITS


def to_bytes(values: Array) -> Array:
    """From 0 to 1, to uint8."""
    return np.rint(np.clip(np.nan_to_num(values), 0, 1) * 255).astype(np.uint8)


def to_words(values: Array) -> Array:
    """From 0 to 1, to uint16."""
    return np.rint(np.clip(values, 0, 1) * 65535).astype(np.uint16)


def finite(light: Array) -> Array:
    """A float32 copy, with NaN as 0, and nothing so bright that sums of it overflow a half float."""
    return np.nan_to_num(light).clip(-1e4, 1e4).astype(np.float32, copy=False)


def converted(values: Array, source: bytes | None, target: bytes | None) -> Array:
    """(..., 3) float32 from one RGB profile's values to another's, unclipped. None stands for linear sRGB."""
    if source == target or not values.size:
        return values
    linear = profile_of(SRGB, gamma=1)
    rows = np.ascontiguousarray(values, np.float32).reshape(1, -1, 3)
    options: dict[str, Any] = {
        "colorspace": "rgb",
        "outcolorspace": "rgb",
        "intent": ImageCms.Intent.RELATIVE_COLORIMETRIC,
    }
    return imagecodecs.cms_transform(rows, source or linear, target or linear, **options).reshape(values.shape)


def chromaticities_of(profile: bytes) -> Chromaticities | None:
    """An RGB profile's white and primaries, adapted to D65. None unless its values are linear light."""
    found = converted(np.vstack([np.ones(3), np.eye(3), np.full(3, 0.25)]).astype(np.float32), profile, None)
    if not np.allclose(found[-1], found[0] / 4, atol=0.005):
        return None
    xyz = found[:-1] @ _SRGB_TO_XYZ.T
    return tuple((xyz[:, :2] / xyz.sum(1, keepdims=True)).round(4).ravel().tolist())


def is_srgb(chromaticities: Chromaticities) -> bool:
    return bool(np.allclose(chromaticities, SRGB, atol=0.005))


@lru_cache(maxsize=16)
def profile_of(chromaticities: Chromaticities, gamma: float | None = None) -> bytes:
    """An RGB ICC profile with these primaries, and a plain gamma or else sRGB's curve."""
    points = [(x, y, 1) for x, y in zip(chromaticities[::2], chromaticities[1::2], strict=True)]
    curve = np.rint(srgb_to_linear(np.linspace(0, 1, 1024)) * 65535).astype(np.uint16)
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=points[0],
        primaries=[value for point in points[1:] for value in point],
        gamma=gamma,
        transferfunction=None if gamma else curve,
    )
    # A fixed date in place of the time of creation, so that one photo always gives the same file.
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]


def space_of(profile: bytes | None) -> str:
    """Such as RGB, GRAY or CMYK; empty without a profile."""
    return ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile.xcolor_space.strip() if profile else ""


def to_rgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB image without alpha. Grey and CMYK go through their profile to sRGB; RGB keeps its values."""
    if profile and (space_of(profile), image.mode) in {("CMYK", "CMYK"), ("GRAY", "L"), ("GRAY", "LA")}:
        colours = image.convert(image.mode.removesuffix("A"))
        return ImageCms.profileToProfile(colours, io.BytesIO(profile), SRGB_PROFILE, outputMode="RGB") or image
    if image.mode == "RGB":
        return image
    return (image.convert("RGBA") if image.has_transparency_data else image).convert("RGB")


def to_rgb_words(samples: Array, profile: bytes | None) -> Array | None:
    """`to_rgb` for (H, W, 1) grey, (H, W, 3) RGB or (H, W, 4) CMYK uint16. None for CMYK without a profile."""
    space = {1: "GRAY", 3: "RGB", 4: "CMYK"}[samples.shape[-1]]
    if space == "RGB":
        return samples
    if not profile or space_of(profile) != space:
        return samples.repeat(3, -1) if space == "GRAY" else None
    convert = partial(imagecodecs.cms_transform, profile=profile, outprofile=profile_of(SRGB), outcolorspace="rgb")
    if space == "CMYK":
        return convert(np.ascontiguousarray(samples), colorspace="cmyk")
    every_grey = np.arange(2**16, dtype=np.uint16).reshape(256, 256)
    table = convert(every_grey, colorspace="gray", flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE)
    return table.reshape(-1, 3)[samples[..., 0]]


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
