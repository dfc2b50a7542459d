"""Writes OpenEXR's scan-line format a band at a time. Its Python binding needs every channel whole and at once."""

import struct
from collections.abc import Callable
from typing import IO

import cv2
import imagecodecs
import numpy as np

from compositor.core.decoding.colour import Chromaticities
from compositor.core.decoding.exr import SIGNATURE
from compositor.core.geometry import Array, Box, Size
from compositor.core.photo import bands
from compositor.core.threads import in_threads

_VERSION = (2).to_bytes(4, "little")
_ZIP = 3
_BLOCK_ROWS = 16
"""In each block of ZIP compression."""
_PIXEL_TYPES = {2: 1, 4: 2}
"""Half and float, by their bytes."""


def write(
    file: IO[bytes],
    size: Size,
    types: dict[str, type[np.floating]],
    rows: Callable[[Box], dict[str, Array | float]],
    texts: dict[str, str],
    chromaticities: Chromaticities | None,
) -> None:
    """`types` has each channel's float16 or float32, and `rows` gives a band of each: (h, w), or one value for all."""
    line = np.dtype([(name, np.dtype(types[name]).newbyteorder("<"), (size[0],)) for name in sorted(types)])

    def blocks(band: Box) -> list[bytes]:
        channels = rows(band)
        found = []
        for top in range(0, int(band.height), _BLOCK_ROWS):
            lines = np.zeros(min(_BLOCK_ROWS, int(band.height) - top), line)
            for name, values in channels.items():
                lines[name] = values[top : top + _BLOCK_ROWS] if isinstance(values, np.ndarray) else values
            data = _compressed(lines.view(np.uint8))
            found.append(struct.pack("<ii", int(band.y0) + top, len(data)) + data)
        return found

    file.write(_header(size, line, texts, chromaticities))
    table = file.tell()
    file.write(bytes(8 * len(range(0, size[1], _BLOCK_ROWS))))
    offsets = []
    for band in in_threads(blocks, bands(size, _BLOCK_ROWS)):
        for block in band:
            offsets.append(file.tell())
            file.write(block)
    end = file.tell()
    file.seek(table)
    file.write(np.array(offsets, "<u8").tobytes())
    file.seek(end)


def _header(size: Size, line: np.dtype, texts: dict[str, str], chromaticities: Chromaticities | None) -> bytes:
    channels = b"".join(
        name.encode() + struct.pack("<xi4xii", _PIXEL_TYPES[line[name].base.itemsize], 1, 1)
        for name in line.names or ()
    )
    window = struct.pack("<4i", 0, 0, size[0] - 1, size[1] - 1)
    attributes = [
        ("channels", "chlist", channels + b"\0"),
        ("compression", "compression", bytes([_ZIP])),
        ("dataWindow", "box2i", window),
        ("displayWindow", "box2i", window),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", struct.pack("<2f", 0, 0)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
        *((name, "string", text.encode()) for name, text in texts.items() if text),
    ]
    if chromaticities:
        white_last = (*chromaticities[2:], *chromaticities[:2])
        attributes.append(("chromaticities", "chromaticities", struct.pack("<8f", *white_last)))
    written = (f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value for name, kind, value in attributes)
    return b"".join([SIGNATURE, _VERSION, *written, b"\0"])


def _compressed(plain: Array) -> bytes:
    """The even bytes and then the odd ones, each as its difference from the last plus 128, deflated."""
    split = np.empty((2, 1, len(plain) // 2), np.uint8)
    cv2.split(plain.reshape(1, -1, 2), list(split))
    ordered = split.ravel()
    differences = np.empty_like(ordered)
    np.subtract(ordered[1:], ordered[:-1], out=differences[1:])
    differences += 128
    differences[0] = ordered[0]
    deflated = bytes(imagecodecs.deflate_encode(differences, 1))  # type: ignore[arg-type]
    # A block that is no shorter is read as uncompressed.
    return deflated if len(deflated) < len(plain) else plain.tobytes()
