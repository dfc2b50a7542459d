"""Writes a JPEG in tiles, so that threads can share the work, and an edit need encode only what it changed.

A tile is a run of 8 × 8 blocks in one row. Restart markers part it from its neighbours, so it depends on none of them.
"""

import io
import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, cycle
from typing import IO

import cv2
import numpy as np
from PIL import Image

from compositor.core.document import Document
from compositor.core.geometry import Array, Box, Size
from compositor.core.photo import Photo, bands
from compositor.core.threads import in_threads
from compositor.export import tags

Pixels = Callable[[Box], Array]
"""Gives the (h, w, 3) uint8 pixels in a window of the picture."""

_QUALITY = 93
_BLOCK = 8
_LEAST_BLOCKS = 10
"""In a tile. Each tile costs about five bytes."""
_RESTARTS = [bytes([0xFF, 0xD0 + number]) for number in range(8)]
"""They follow the tiles in turn."""
_ANY_RESTART = re.compile(b"\xff[\xd0-\xd7]")
_START, _END = b"\xff\xd8", b"\xff\xd9"
_TABLES, _FRAME, _SCAN, _COMMENT = b"\xff\xdb", b"\xff\xc0", b"\xff\xda", b"\xff\xfe"
_SEGMENT_BYTES = 65_000
"""About the most that one of a JPEG's segments, and so its XMP, can hold."""
_CREDITS_IN_COMMENT = "A composite picture. Its people are credited in this file's JPEG comments."


def write(file: IO[bytes], photo: Photo, document: Document | None, pixels: Pixels) -> None:
    """The picture has the size, profile and metadata of `photo`, and the credits of `document`."""
    file.write(_metadata(photo, document) + _coding(photo.size))
    for number, scan in enumerate(in_threads(lambda band: _scan(pixels(band), photo.size), _strips(photo.size))):
        file.writelines([_RESTARTS[-1] if number else b"", scan])
    file.write(_END)


def is_patchable(content: bytes, size: Size) -> bool:
    """Whether this JPEG has the tiles and the quality that `write` gives a picture of this size."""
    return content.startswith(_coding(size), _offset(content, _TABLES)) and content.endswith(_END)


def whole_tiles(window: Box, size: Size) -> Box:
    """The window, grown to the edges of tiles."""
    width = _BLOCK * _blocks_in_tile(size)
    left, right = width * math.floor(window.x0 / width), width * math.ceil(window.x1 / width)
    top, bottom = _BLOCK * math.floor(window.y0 / _BLOCK), _BLOCK * math.ceil(window.y1 / _BLOCK)
    return Box(left, top, right, bottom).snapped(size)


def patched(content: bytes, photo: Photo, document: Document, pixels: Pixels, windows: Iterable[Box]) -> bytes:
    """What `write` would give for a picture that differs from `content` only in these windows of `whole_tiles`."""
    width = _BLOCK * _blocks_in_tile(photo.size)
    in_row = math.ceil(photo.size[0] / width)
    tiles = _ANY_RESTART.split(_scan_of(content))
    for window in windows:
        rows = range(int(window.y0) // _BLOCK, math.ceil(window.y1 / _BLOCK))
        columns = range(int(window.x0) // width, math.ceil(window.x1 / width))
        places = (row * in_row + column for row in rows for column in columns)
        for place, tile in zip(places, _ANY_RESTART.split(_scan(pixels(window), photo.size)), strict=True):
            tiles[place] = tile
    marked = chain.from_iterable(zip(tiles[:-1], cycle(_RESTARTS)))
    return b"".join([_metadata(photo, document), _coding(photo.size), *marked, tiles[-1], _END])


def _strips(size: Size) -> list[Box]:
    """Like `bands`, but at least two for the threads. Each has whole rounds of the markers."""
    step = _BLOCK * len(_RESTARTS)
    rows = step * math.ceil(min(bands(size)[0].height, size[1] / 2) / step)
    return [Box(0, top, size[0], min(top + rows, size[1])) for top in range(0, size[1], rows)]


def _blocks_in_tile(size: Size) -> int:
    """It divides the picture's width, so that tiles stand in columns."""
    blocks = math.ceil(size[0] / _BLOCK)
    return next((count for count in range(_LEAST_BLOCKS, blocks) if blocks % count == 0), blocks)


def _encoded(rgb: Array, size: Size) -> bytes:
    """A whole file of these pixels, with the tiles of a picture of this size. Unlike Pillow, OpenCV frees the GIL."""
    options = {
        cv2.IMWRITE_JPEG_QUALITY: _QUALITY,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR: cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
        cv2.IMWRITE_JPEG_RST_INTERVAL: _blocks_in_tile(size),
    }
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), list(chain(*options.items())))[1].tobytes()


def _scan(rgb: Array, size: Size) -> bytes:
    return _scan_of(_encoded(rgb, size))


def _scan_of(content: bytes) -> bytes:
    """A file's tiles, with the markers between them."""
    return content[_after(content, _offset(content, _SCAN)) : -len(_END)]


@lru_cache(16)
def _coding(size: Size) -> bytes:
    """The segments between the metadata and the tiles. They are those of a single pixel, but for the size."""
    content = _encoded(np.zeros((1, 1, 3), np.uint8), size)
    start, end = _offset(content, _TABLES), _after(content, _offset(content, _SCAN))
    sides = _offset(content, _FRAME) + 5
    return content[start:sides] + size[1].to_bytes(2) + size[0].to_bytes(2) + content[sides + 4 : end]


def _metadata(photo: Photo, document: Document | None) -> bytes:
    """The start of the file, as Pillow writes it."""
    own = photo.metadata
    xmp = tags.xmp(own, document)
    comments = b""
    if document and len(xmp) > _SEGMENT_BYTES:
        xmp = tags.xmp(own, document, _CREDITS_IN_COMMENT)
        comments = _comments(document.attribution)
    file = io.BytesIO()
    options = {"icc_profile": photo.profile, "exif": tags.exif(own), "xmp": xmp, "dpi": own.dpi or (0, 0)}
    Image.new("RGB", (1, 1)).save(file, "JPEG", **options)
    content = file.getvalue()
    return content[: _offset(content, _TABLES)] + comments


def _comments(text: str) -> bytes:
    """Comment segments that hold the text, in UTF-8, between them."""
    characters = _SEGMENT_BYTES // 4
    parts = (text[start : start + characters].encode() for start in range(0, len(text), characters))
    return b"".join(_COMMENT + (2 + len(part)).to_bytes(2) + part for part in parts)


def _offset(content: bytes, marker: bytes) -> int:
    """Of the first segment with this marker; or, without one, beyond the end."""
    offset = len(_START)
    while offset < len(content) and not content.startswith(marker, offset):
        offset = _after(content, offset)
    return offset


def _after(content: bytes, offset: int) -> int:
    """Where the segment at this offset ends."""
    return offset + 2 + int.from_bytes(content[offset + 2 : offset + 4])
