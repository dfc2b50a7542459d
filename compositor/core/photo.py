"""Turns a file, as people really save them, into upright 8-bit pixels. Deeper samples are kept beside them."""

import io
import math
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from compositor.core.decoding import colour, common, exr, tiff
from compositor.core.decoding.frame import Header, UnsupportedError
from compositor.core.deep import Deep
from compositor.core.geometry import Array, Box, Size, shrink, size_of
from compositor.core.metadata import Metadata, Tags

MAX_BYTES = 60_000_000
"""Of an upload."""
MAX_LOCAL_BYTES = 2**30
"""Of a file that a command or the library is given."""
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_500
"""JPEG's own limit, and every result is offered as JPEG."""
MAX_SAMPLES = 5 * MAX_PIXELS
"""Values over all channels, of which a TIFF or an EXR can have any number."""
FORMATS = common.FORMATS
SUFFIXES = {".exr"} | {suffix for suffix, name in Image.registered_extensions().items() if name in (*FORMATS, "MPO")}
"""Of the files that `decode` takes, in lower case."""
TOO_MANY_BYTES = f"The file is larger than {MAX_BYTES // 10**6} MB."
TOO_MANY_LOCAL_BYTES = "The file is larger than 1 GB."
TOO_MANY_PIXELS = f"The photo has more than {MAX_PIXELS // 10**6} megapixels."

_BAND_PIXELS = 2**21
_CACHED_PIXELS = 2**17
"""Copies of so few stay in the processor's cache."""
_SHAPE_TOLERANCE = 0.005
"""How much a mask's or a pass's width over its height may differ from its photo's, besides a pixel of rounding."""

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
_DAMAGE = (
    *(OSError, EOFError, SyntaxError, RuntimeError, struct.error),
    *(ValueError, TypeError, LookupError, ArithmeticError),
)
"""What the decoders raise for a damaged file."""


class PhotoError(Exception):
    """The file cannot be used. The message names the cause, for the user."""


@dataclass(frozen=True)
class Photo:
    pixels: Array
    """(H, W, 3) uint8, upright, encoded as `profile` says."""
    alpha: Array | None = None
    """(H, W) uint8."""
    profile: bytes | None = None
    """An RGB ICC profile; none means sRGB."""
    metadata: Metadata = field(default_factory=Metadata)
    notes: tuple[str, ...] = ()
    """For the user: what the file held that the pixels do not."""
    focal_length: float | None = None
    """From EXIF, as a multiple of the longer side."""
    deep: Deep | None = None
    """The file's own 16-bit or floating-point samples, upright. Whoever changes `pixels` drops or updates these."""

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @property
    def rgba(self) -> Array:
        """(H, W, 4) uint8 sRGB."""
        opaque = np.full(self.size[::-1], 255, np.uint8)
        return np.dstack([to_srgb(self.pixels, self.profile), opaque if self.alpha is None else self.alpha])


def check(file: IO[bytes]) -> None:
    """Refuse, from its length and header alone, a file that `decode` would not take."""
    with opened(file, MAX_BYTES):
        pass
    file.seek(0)


def decode(file: IO[bytes], most_bytes: int = MAX_BYTES) -> Photo:
    """The first frame. RGB keeps its values and its profile; grey, CMYK, linear light and HDR become sRGB."""
    with opened(file, most_bytes) as header:
        return from_image(*header.load(), in_place=True)


def from_image(
    image: Image.Image, notes: tuple[str, ...] = (), deep: Deep | None = None, in_place: bool = False
) -> Photo:
    """From a loaded PIL image. `notes` say what was left out of it. `in_place` turns it upright without a copy."""
    tags = Tags(image)
    deep = deep and deep.upright(image.getexif().get(ExifTags.Base.Orientation))
    image = ImageOps.exif_transpose(image, in_place=in_place) or image
    profile = image.info.get("icc_profile") or None
    image = _eight_bit(image)
    return Photo(
        pixels=_pixels(image if image.mode == "RGBA" else colour.to_rgb(image, profile)),
        alpha=_alpha(image),
        profile=profile if colour.space_of(profile) == "RGB" else None,
        metadata=tags.metadata(),
        notes=notes,
        focal_length=tags.focal_length(),
        deep=deep,
    )


def read(path: Path) -> Photo:
    with open_file(path) as file:
        return decode(file, MAX_LOCAL_BYTES)


def open_file(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise PhotoError(f"The file cannot be opened: {error.strerror}.") from error


def check_shape(name: str, size: Size, photo_size: Size) -> None:
    """Raises PhotoError unless a mask or a pass of this size could be the photo's view at another resolution."""
    width = photo_size[0] * size[1] / photo_size[1]
    if abs(size[0] - width) > _SHAPE_TOLERANCE * width + 1:
        sizes = "{} × {} pixels, which is not the shape of the photo's {} × {}".format(*size, *photo_size)
        raise PhotoError(f"The {name} is {sizes}.")


def bands(size: Size, multiple: int = 1, pixels: int = _BAND_PIXELS) -> list[Box]:
    """Whole rows of a picture, from the top down, few enough at a time that copies of them cost little memory."""
    rows = max(pixels // size[0] // multiple, 1) * multiple
    return [Box(0, top, size[0], min(top + rows, size[1])) for top in range(0, size[1], rows)]


def read_srgb(path: Path) -> Array:
    """(H, W, 3) uint8 sRGB."""
    photo = read(path)
    return to_srgb(photo.pixels, photo.profile)


def flatten(photo: Photo) -> Array:
    """The pixels, on white where the photo is transparent."""
    if photo.alpha is None:
        return photo.pixels
    white = Image.new("RGB", photo.size, "white")
    white.paste(Image.fromarray(photo.pixels), mask=Image.fromarray(photo.alpha))
    return np.asarray(white)


def shrunk(photo: Photo, longest: int) -> Photo:
    """Opaque, with no side longer than `longest`."""
    return Photo(shrink(flatten(photo), longest), None, photo.profile)


def shrunk_srgb(photo: Photo, longest: int) -> Array:
    return to_srgb(shrunk(photo, longest).pixels, photo.profile)


def to_srgb(pixels: Array, profile: bytes | None) -> Array:
    return _convert(pixels, _transforms(profile)[0]) if profile else pixels


def from_srgb(pixels: Array, profile: bytes | None) -> Array:
    return _convert(pixels, _transforms(profile)[1]) if profile else pixels


@contextmanager
def opened(file: IO[bytes], most_bytes: int) -> Iterator[Header]:
    """Checks the limits, and turns the errors of reading, here or in the `with` block, into PhotoError."""
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    if length == 0:
        raise PhotoError("The file is empty.")
    if length > most_bytes:
        raise PhotoError(TOO_MANY_LOCAL_BYTES if most_bytes == MAX_LOCAL_BYTES else TOO_MANY_BYTES)
    try:
        header = _header(file)
        if math.prod(header.size) > MAX_PIXELS:
            raise PhotoError(TOO_MANY_PIXELS)
        if max(header.size) > MAX_SIDE:
            raise PhotoError(f"The photo has a side longer than {MAX_SIDE:,} pixels.")
        if header.samples > MAX_SAMPLES:
            raise PhotoError("The photo has too many channels for its size. Save it without the extra ones.")
        yield header
    except UnsupportedError as error:
        raise PhotoError(str(error)) from error
    except Image.DecompressionBombError as error:
        raise PhotoError(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            "The file is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, EXR, BMP or GIF image, or its header is cut short."
        ) from error
    except ImageCms.PyCMSError as error:
        raise PhotoError(f"The photo's colour profile is damaged: {error}.") from error
    except _DAMAGE as error:
        raise PhotoError(f"The file is truncated or damaged ({str(error).strip()}).") from error


def _header(file: IO[bytes]) -> Header:
    signature = file.read(4)
    file.seek(0)
    if signature == exr.SIGNATURE:
        return exr.header(file)
    if signature in tiff.SIGNATURES:
        return tiff.header(file)
    return common.header(file)


def _pixels(image: Image.Image) -> Array:
    """(H, W, 3) from an RGB or RGBA image. `np.asarray` on the whole of it would hold two more copies for a moment."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for band in bands(image.size, pixels=_CACHED_PIXELS):
        # Pillow holds four bytes a pixel, and OpenCV drops the fourth several times as fast.
        padded = np.frombuffer(image.crop(band).tobytes("raw", "RGBX" if image.mode == "RGB" else "RGBA"), np.uint8)
        cv2.cvtColor(padded.reshape(-1, image.width, 4), cv2.COLOR_RGBA2RGB, band.crop(pixels))
    return pixels


def _alpha(image: Image.Image) -> Array | None:
    if not image.has_transparency_data:
        return None
    return np.asarray((image if image.mode == "RGBA" else image.convert("RGBA")).getchannel("A"))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour as it reads it, but would clip deep grey."""
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


@lru_cache(maxsize=8)
def _transforms(profile: bytes) -> tuple[ImageCms.ImageCmsTransform, ImageCms.ImageCmsTransform]:
    own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
    try:
        return (
            ImageCms.buildTransform(own, colour.SRGB_PROFILE, "RGB", "RGB", intent),
            ImageCms.buildTransform(colour.SRGB_PROFILE, own, "RGB", "RGB", intent),
        )
    except ImageCms.PyCMSError as error:
        raise PhotoError(f"The photo's colour profile cannot be used: {error}.") from error


def _convert(pixels: Array, transform: ImageCms.ImageCmsTransform) -> Array:
    return np.asarray(transform.apply(Image.fromarray(pixels)))
