"""JPEG, PNG and TIFF, with the photo's colour profile, its owner's metadata and the people's credits."""

import io
from functools import partial
from typing import IO, Any

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from compositor.core.document import Document
from compositor.core.geometry import Box
from compositor.core.photo import Photo, bands, flatten, shrunk
from compositor.core.threads import in_threads
from compositor.export import png, tags
from compositor.export.source import (
    ExportSource,
    bits_of,
    channels_of,
    in_bytes,
    in_own_depth,
    in_whole_numbers,
)
from compositor.render.canvas import Canvas
from compositor.render.picture import Layers, Renderer

PREVIEW_SIDE = 1600
_SEGMENT_BYTES = 65_000
"""About the most that one of a JPEG's segments, and so its XMP, can hold."""
_COMMENT_MARKER = b"\xff\xfe"
_CREDITS_IN_COMMENT = "A composite picture. Its people are credited in this file's JPEG comments."


def encode(picture: Photo, document: Document | None, format: str) -> bytes:
    """A finished picture's 8-bit pixels, as a JPEG or PNG file."""
    content = io.BytesIO()
    if format == "jpg":
        _jpeg(content, picture, Layers(), document)
    else:
        xmp = tags.xmp(picture.metadata, document)
        png.write(content, picture, xmp, partial(in_bytes, picture, Layers()), channels_of(picture))
    return content.getvalue()


def preview(document: Document, photo: Photo, renderer: Renderer) -> bytes:
    """A JPEG for the screen, drawn at that size. `photo` may already be shrunk."""
    small = shrunk(photo, PREVIEW_SIDE)
    content = io.BytesIO()
    _jpeg(content, small, renderer.layers(document.resized(small.size), small.profile), document)
    return content.getvalue()


def write_jpeg(source: ExportSource, file: IO[bytes]) -> None:
    _jpeg(file, source.photo, source.layers, source.document)


def write_png(source: ExportSource, file: IO[bytes]) -> None:
    photo = source.photo
    rows = partial(in_whole_numbers, photo, source.layers)
    png.write(file, photo, tags.xmp(photo.metadata, source.document), rows, channels_of(photo), bits_of(photo))


def write_tiff(source: ExportSource, file: IO[bytes]) -> None:
    """With the photo's own samples: 8 or 16 bits, or linear floats."""
    photo = source.photo
    layers = source.layers
    deep = photo.deep
    is_linear = bool(deep and deep.is_linear)
    strips = bands(photo.size)

    def strip(band: Box) -> bytes:
        samples = in_own_depth(photo, layers, band)
        predict = imagecodecs.floatpred_encode if is_linear else imagecodecs.delta_encode
        return bytes(imagecodecs.deflate_encode(predict(np.ascontiguousarray(samples), axis=-2).tobytes(), 1))

    own = photo.metadata
    xmp = tags.xmp(own, source.document)
    texts = {"Artist": "; ".join(own.creators), "Copyright": own.copyright}
    extra = [(tifffile.TIFF.TAGS[name], "s", 0, text.encode(), True) for name, text in texts.items() if text]
    alpha = "assocalpha" if deep and deep.premultiplied else "unassalpha"
    tifffile.imwrite(
        tifffile.FileHandle(file, "wb", name="picture.tif"),
        in_threads(strip, strips),
        shape=(*photo.size[::-1], channels_of(photo)),
        dtype=deep.samples.dtype if deep else np.uint8,
        photometric="rgb",
        planarconfig="contig",
        extrasamples=None if photo.alpha is None else [alpha],
        rowsperstrip=int(strips[0].height),
        compression="zlib",
        predictor=True,
        iccprofile=deep.profile if deep and is_linear else photo.profile,
        resolution=own.dpi,
        resolutionunit="inch" if own.dpi else None,
        software="Passerby",
        metadata=None,
        extratags=[*extra, (tifffile.TIFF.TAGS["XMP"], "B", len(xmp), xmp, True)],
    )


def _jpeg(file: IO[bytes], photo: Photo, layers: Layers, document: Document | None) -> None:
    """JPEG has no alpha, so transparent parts become white."""
    # Pillow's own layout, which it encodes without a copy.
    padded = np.empty((*photo.size[::-1], 4), np.uint8)
    for band in bands(photo.size):
        canvas = layers.paint(Canvas.on(photo, band).copy())
        cv2.cvtColor(flatten(Photo(canvas.colour, canvas.alpha)), cv2.COLOR_RGB2RGBA, band.crop(padded))
    image = Image.frombuffer("RGBX", photo.size, padded, "raw", "RGBX", 0, 1)
    options: dict[str, Any] = {"icc_profile": photo.profile, "exif": tags.exif(photo.metadata)}
    if photo.metadata.dpi:
        options["dpi"] = photo.metadata.dpi
    xmp = tags.xmp(photo.metadata, document)
    if document and len(xmp) > _SEGMENT_BYTES:
        xmp = tags.xmp(photo.metadata, document, _CREDITS_IN_COMMENT)
        options["extra"] = _comments(document.attribution)
    image.save(file, "JPEG", quality=93, subsampling=0, xmp=xmp, **options)


def _comments(text: str) -> bytes:
    """JPEG comment segments that hold the text, in UTF-8, between them."""
    characters = _SEGMENT_BYTES // 4
    parts = (text[start : start + characters].encode() for start in range(0, len(text), characters))
    return b"".join(_COMMENT_MARKER + (2 + len(part)).to_bytes(2) + part for part in parts)
