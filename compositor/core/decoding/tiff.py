"""The TIFFs that Pillow refuses or misreads: floating point, 16 bits, and extra channels."""

import math
from functools import partial
from typing import IO

import numpy as np
from PIL import ExifTags, Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from compositor.core.decoding import colour, common
from compositor.core.decoding.frame import Frame, Header, UnsupportedError, only_channel
from compositor.core.decoding.tone_mapping import tone_mapped_with_alpha
from compositor.core.deep import Deep
from compositor.core.geometry import Array, size_of

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MODES: dict[int, str] = {PHOTOMETRIC.MINISBLACK: "L", PHOTOMETRIC.RGB: "RGB", PHOTOMETRIC.SEPARATED: "CMYK"}


def header(file: IO[bytes]) -> Header:
    page = TiffFile(file, name="photo").pages.first
    mode = _MODES.get(page.photometric)
    is_plain = page.bitspersample not in (16, 32, 64) and not page.extrasamples
    if mode is None or is_plain:
        file.seek(0)
        return common.header(file)
    samples = max(math.prod(page.shaped), math.prod(page.chunks))
    load_depth = (lambda: only_channel(_samples(page))) if page.sampleformat == SAMPLEFORMAT.IEEEFP else None
    return Header((page.imagewidth, page.imagelength), samples, partial(_load, page, mode, file), load_depth)


def _samples(page: TiffPage) -> Array:
    """(H, W, channels)."""
    planes = page.asarray(squeeze=False)[:, 0]
    return np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]


def _load(page: TiffPage, mode: str, file: IO[bytes]) -> Frame:
    samples = _samples(page)
    # Channels of no stated kind are saved selections, depth and the like.
    kinds = {len(mode) + index: kind for index, kind in enumerate(page.extrasamples) if kind != EXTRASAMPLE.UNSPECIFIED}
    alpha = list(kinds)[:1]
    premultiplied = any(kinds[channel] == EXTRASAMPLE.ASSOCALPHA for channel in alpha)
    profile = page.iccprofile
    is_rgb_profile = colour.space_of(profile) == "RGB"

    if samples.dtype.kind == "f" and mode != "CMYK":
        channels = [0, 1, 2] if mode == "RGB" else [0, 0, 0]
        source_profile = profile if is_rgb_profile else None
        deep = Deep(_channels(samples, channels + alpha), premultiplied, source_profile)
        frame = tone_mapped_with_alpha(deep.samples, source_profile, premultiplied)._replace(deep=deep)
    elif samples.dtype.kind == "u" and page.bitspersample in (8, 16):
        opacity = samples[..., alpha[0]] if alpha else None
        frame = Frame(_eight_bit(samples[..., : len(mode)], mode, profile, opacity, premultiplied))
        if page.bitspersample == 16 and (rgb := colour.to_rgb_words(samples[..., : len(mode)], profile)) is not None:
            frame = frame._replace(deep=Deep(rgb if opacity is None else np.dstack([rgb, opacity]), premultiplied))
        frame.image.info["icc_profile"] = profile if is_rgb_profile else None
    else:
        raise UnsupportedError(common.NOT_8_OR_16_BITS)

    frame.image.info["xmp"] = page.tags.valueof("XMP", b"")
    _copy_exif(file, frame.image)
    return frame


def _channels(samples: Array, chosen: list[int]) -> Array:
    """Without a copy, if they are all of them."""
    return samples if chosen == list(range(samples.shape[-1])) else samples[..., chosen]


def _eight_bit(
    colours: Array, mode: str, profile: bytes | None, alpha: Array | None, premultiplied: bool
) -> Image.Image:
    """An RGB or RGBA image from uint8 or uint16 colours, (H, W, len(mode)), and alpha, (H, W)."""
    white = np.iinfo(colours.dtype).max
    shift = 8 * (colours.itemsize - 1)
    if premultiplied and alpha is not None:
        straight = colours * (np.float32(white) / np.maximum(alpha, 1))[..., None]
        colours = np.rint(straight.clip(0, white)).astype(colours.dtype)
    high_bytes = np.right_shift(colours, shift, out=np.empty(colours.shape, np.uint8), casting="unsafe")
    image = Image.frombytes(mode, size_of(colours), high_bytes.data)
    image = colour.to_rgb(image, profile)
    if alpha is not None:
        image.putalpha(Image.fromarray((alpha >> shift).astype(np.uint8)))
    return image


def _copy_exif(file: IO[bytes], image: Image.Image) -> None:
    """Give the image the TIFF's own tags and its camera's, all in one directory."""
    exif = Image.Exif()
    file.seek(0)
    exif.load_from_fp(file)
    tags = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)
    image.getexif().update({tag: value for tag, value in tags.items() if tag not in set(ExifTags.IFD)})
