"""Reads a renderer's depth pass, in metres, from OpenEXR or float TIFF."""

import math
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from compositor.core.decoding.frame import UnsupportedError
from compositor.core.depth import packed
from compositor.core.geometry import Array, Size, size_of, size_with_area
from compositor.core.photo import MAX_BYTES, MAX_LOCAL_BYTES, PhotoError, check_shape, open_file, opened

MAX_KEPT_PIXELS = 25_000_000
"""A larger pass is thinned to about this many pixels."""
_NOT_FLOAT = "A depth pass must be an EXR or a floating-point TIFF, in metres."


def read_depth(path: Path, size: Size) -> Array:
    """`decode_depth` for a file on this machine, which may be larger than an upload."""
    with open_file(path) as file:
        return decode_depth(file, size, MAX_LOCAL_BYTES)


def decode_depth(file: IO[bytes], size: Size, most_bytes: int = MAX_BYTES) -> Array:
    """`depth_from` for the depths in a file."""
    with opened(file, most_bytes) as header:
        if header.load_depth is None:
            raise UnsupportedError(_NOT_FLOAT)
        check_shape("depth pass", header.size, size)
        return depth_from(header.load_depth(), size)


def depth_from(metres: Array, size: Size) -> Array:
    """The picture to store for (h, w) float depths that have the shape of a photo of `size`, at any resolution."""
    if metres.dtype.kind != "f" or metres.ndim != 2 or not metres.size:
        raise PhotoError(f"A depth pass must be one channel of floats, in metres, not {metres.dtype} {metres.shape}.")
    check_shape("depth pass", size_of(metres), size)
    metres = metres.astype(np.float32, copy=False)
    if math.prod(metres.shape) > MAX_KEPT_PIXELS:
        kept = size_with_area(size_of(metres), MAX_KEPT_PIXELS)
        metres = cv2.resize(metres, kept, interpolation=cv2.INTER_NEAREST_EXACT)
    return packed(metres)
