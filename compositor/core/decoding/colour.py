"""Transfer curves, ICC profiles made from primaries, and conversions between profiles."""

import io
import struct
from functools import lru_cache, partial
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from compositor.core.geometry import Array

Chromaticities = tuple[float, ...]
"""CIE x and y of white, red, green and blue: eight numbers."""
SRGB: Chromaticities = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
SRGB_PROFILE = ImageCms.createProfile("sRGB")

_SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
"""From IEC 61966-2-1."""
_WHITE_NITS = 203
"""Diffuse white in HDR, from ITU-R BT.2408."""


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
