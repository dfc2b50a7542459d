"""JPEG, PNG and TIFF, with the photo's colour profile, its owner's metadata and the people's credits."""

import io
import math
from functools import partial
from typing import IO

import imagecodecs
import numpy as np
import tifffile

from compositor.core.document import Document
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo, bands, flatten, shrunk
from compositor.core.threads import in_threads
from compositor.export import jpeg, png, tags
from compositor.export.source import (
    ExportSource,
    bits_of,
    channels_of,
    in_bytes,
    in_own_depth,
    in_whole_numbers,
)
from compositor.render.canvas import Canvas, around
from compositor.render.changes import changed_windows
from compositor.render.picture import Layers, Renderer

PREVIEW_SIDE = 1600


def encode(picture: Photo, document: Document | None, format: str) -> bytes:
    """A finished picture's 8-bit pixels, as a JPEG or PNG file."""
    content = io.BytesIO()
    if format == "jpg":
        jpeg.write(content, picture, document, partial(_painted, picture, Layers()))
    else:
        xmp = tags.xmp(picture.metadata, document)
        png.write(content, picture, xmp, partial(in_bytes, picture, Layers()), channels_of(picture))
    return content.getvalue()


def preview(
    document: Document, photo: Photo, renderer: Renderer, earlier: tuple[Document, bytes] | None = None
) -> bytes:
    """A JPEG for the screen, drawn at that size. `photo` may already be shrunk.

    Given an `earlier` document of this photo with its preview, only what differs is drawn and encoded.
    """
    small = shrunk(photo, PREVIEW_SIDE)
    seen = document.resized(small.size)
    if earlier and jpeg.is_patchable(earlier[1], small.size):
        windows = [jpeg.whole_tiles(one, small.size) for one in changed_windows(earlier[0], document, small.size)]
        if windows and around(windows).area <= sum(window.area for window in windows):
            windows = [around(windows)]
        # Beyond that, two threads encode the whole as quickly.
        if sum(window.area for window in windows) < math.prod(small.size) / 2:
            pixels = partial(_painted, small, renderer.layers(seen, small.profile, windows))
            return jpeg.patched(earlier[1], small, document, pixels, windows)
    content = io.BytesIO()
    jpeg.write(content, small, document, partial(_painted, small, renderer.layers(seen, small.profile)))
    return content.getvalue()


def write_jpeg(source: ExportSource, file: IO[bytes]) -> None:
    jpeg.write(file, source.photo, source.document, partial(_painted, source.photo, source.layers))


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


def _painted(photo: Photo, layers: Layers, window: Box) -> Array:
    """JPEG has no alpha, so transparent parts become white."""
    canvas = layers.paint(Canvas.on(photo, window).copy())
    return flatten(Photo(canvas.colour, canvas.alpha))
