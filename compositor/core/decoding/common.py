"""The formats that Pillow reads, with the colour that it ignores: nclx boxes, PNG's chunks and EXIF's Adobe RGB."""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, PngImagePlugin

from compositor.core.decoding import colour
from compositor.core.decoding.frame import Frame, Header, UnsupportedError
from compositor.core.decoding.tone_mapping import tone_mapped
from compositor.core.deep import Deep
from compositor.core.geometry import Array
from compositor.core.metadata import TAG_DAMAGE

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
"""Pillow's JPEG reader also opens MPO."""
GAIN_MAP_NOTE = "The photo's HDR gain map was left out, so the result looks less bright on an HDR screen."
NOT_8_OR_16_BITS = "The photo has signed or 32-bit whole numbers. Save it with 8 or 16 bits, or in floating point."

Curve = Callable[[Array], Array]
"""From encoded values, 0 to 1, to linear light."""
_D65 = (0.3127, 0.329)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_SMPTE_170 = (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_ADOBE_GAMMA = 563 / 256
_PRIMARIES = {
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: _SMPTE_170,
    7: _SMPTE_170,
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
"""By their codes in ITU-T H.273. The rest count as sRGB's."""
_CURVES: dict[int, Curve] = {
    5: lambda values: values**2.8,
    8: lambda values: values,
    16: colour.pq_to_linear,
    17: lambda values: values**2.6 * 52.37 / 48,
    18: colour.hlg_to_linear,
}
"""By their codes in ITU-T H.273. The rest, such as gamma 2.2 and BT.709's, count as sRGB's."""
_PNG_BIT_DEPTH = 24
"""Its offset in the file."""
_GAIN_MAP_MARKS = (
    b"http://ns.adobe.com/hdr-gain-map/",
    b"http://ns.apple.com/HDRGainMap/",
    b"urn:com:apple:photo:2020:aux:hdrgainmap",
    b"urn:iso:std:iso:ts:21496",
)

pillow_heif.register_heif_opener()


class _Encoding(NamedTuple):
    chromaticities: colour.Chromaticities = colour.SRGB
    curve: Curve | None = None
    """None for sRGB's."""

    @classmethod
    def from_codes(cls, primaries: int, transfer: int) -> "_Encoding":
        return cls(_PRIMARIES.get(primaries, colour.SRGB), _CURVES.get(transfer))


def header(file: IO[bytes]) -> Header:
    image = Image.open(file, formats=FORMATS)
    return Header(image.size, image.width * image.height * len(image.getbands()), partial(_load, image, file))


def _load(image: Image.Image, file: IO[bytes]) -> Frame:
    """With sRGB's curve, the values stay and other primaries become a profile. With another, they become sRGB."""
    image.load()
    if image.mode in {"F", "I"}:
        raise UnsupportedError(NOT_8_OR_16_BITS)
    file.seek(0)
    content = file.read()
    notes = (GAIN_MAP_NOTE,) if _has_gain_map(image, content) else ()
    if not image.info.get("icc_profile") and _is_adobe_rgb(image):
        image.info["icc_profile"] = colour.profile_of(_ADOBE_RGB, _ADOBE_GAMMA)
    chromaticities, curve = _encoding(image, content)
    profile = None if colour.is_srgb(chromaticities) else colour.profile_of(chromaticities, gamma=1 if curve else None)
    deep = _deep_png(image, content) if image.format == "PNG" and content[_PNG_BIT_DEPTH] == 16 else None
    if curve is None:
        if profile and not image.info.get("icc_profile"):
            image.info["icc_profile"] = profile
        return Frame(image, notes, deep)

    samples, white = _deep_samples(image, content)
    words = deep.samples[..., :3] if deep else None
    converted = tone_mapped(samples, lambda rows: curve(rows / np.float32(white)), profile, words)
    if image.has_transparency_data:
        converted.image.putalpha(image.convert("RGBA").getchannel("A"))
    converted.image.info = {key: image.info[key] for key in image.info.keys() - {"icc_profile", "transparency"}}
    return Frame(converted.image, notes + converted.notes, deep)


def _deep_png(image: Image.Image, content: bytes) -> Deep:
    samples = np.atleast_3d(imagecodecs.png_decode(content))
    if samples.shape[-1] >= 3:
        return Deep(samples)
    rgb = colour.to_rgb_words(samples[..., :1], image.info.get("icc_profile"))
    assert rgb is not None, "Grey can always be converted."
    return Deep(np.dstack([rgb, samples[..., 1:]]))


def _is_adobe_rgb(image: Image.Image) -> bool:
    """Cameras set to Adobe RGB embed no profile. They mark a JPEG as uncalibrated and as a DCF option file."""
    if image.format not in {"JPEG", "MPO"} or image.mode != "RGB":
        return False
    with suppress(*TAG_DAMAGE):
        exif = image.getexif()
        uncalibrated = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace) == 0xFFFF
        return uncalibrated and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    return False


def _encoding(image: Image.Image, content: bytes) -> _Encoding:
    if image.format == "PNG":
        return _png_encoding(image, content)
    if image.format not in {"HEIF", "AVIF"}:
        return _Encoding()
    # libheif reads an AVIF's header too.
    nclx = pillow_heif.open_heif(io.BytesIO(content)).info.get("nclx_profile")
    return _Encoding.from_codes(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else _Encoding()


def _png_encoding(image: Image.Image, content: bytes) -> _Encoding:
    """cICP overrules iCCP and sRGB, which overrule gAMA and cHRM."""
    stream = io.BytesIO(content)
    stream.seek(8)
    chunks = PngImagePlugin.ChunkStream(stream)
    name = b""
    while name not in {b"IDAT", b"IEND"}:
        name, start, length = chunks.read()
        if name == b"cICP":
            return _Encoding.from_codes(content[start], content[start + 1])
        stream.seek(start + length + 4)
    if image.info.get("icc_profile") or "srgb" in image.info:
        return _Encoding()
    chromaticities = image.info.get("chromaticity", ())
    if len(chromaticities) != len(colour.SRGB) or not all(chromaticities):
        chromaticities = colour.SRGB
    gamma = image.info.get("gamma")
    # Many programs write a gamma of 1 / 2.2 to mean sRGB.
    if not gamma or math.isclose(gamma, 1 / 2.2, abs_tol=0.01):
        return _Encoding(chromaticities)
    return _Encoding(chromaticities, lambda values: values ** (1 / gamma))


def _deep_samples(image: Image.Image, content: bytes) -> tuple[Array, int]:
    """(H, W, 3) with all of the file's bits, of which Pillow keeps 8, and the largest value that they can hold."""
    if image.format == "PNG":
        samples = np.atleast_3d(imagecodecs.png_decode(content))
        return _three_channels(samples), np.iinfo(samples.dtype).max
    heif = pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    samples = np.atleast_3d(imagecodecs.avif_decode(content, index=0) if image.format == "AVIF" else np.asarray(heif))
    return _three_channels(samples), 2 ** heif.info["bit_depth"] - 1


def _three_channels(samples: Array) -> Array:
    return samples[..., :3] if samples.shape[-1] >= 3 else samples[..., [0, 0, 0]]


def _has_gain_map(image: Image.Image, content: bytes) -> bool:
    """A JPEG holds it as a second picture. HEIF and AVIF name it, or list `tmap` among their brands."""
    if image.format in {"HEIF", "AVIF"}:
        brands = content[: int.from_bytes(content[:4])]
        return b"tmap" in brands or any(mark in content for mark in _GAIN_MAP_MARKS)
    return "mp" in image.info and any(mark in content for mark in _GAIN_MAP_MARKS)
