"""Writes PNG a band at a time. Pillow needs the whole picture at once, uses one core, and has no 16-bit colour."""

import struct
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import IO

import numpy as np

from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo, bands
from compositor.core.threads import in_threads
from compositor.export import tags

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {2: 4, 3: 2, 4: 6}
"""By the number of channels."""
_SUB_FILTER = 1
_ZLIB_HEADER = b"\x78\x01"
_LAST_BLOCK = b"\x03\x00"
_ADLER_MODULUS = 65521
_METRES_PER_INCH = 0.0254


def write(
    file: IO[bytes], photo: Photo, xmp: bytes, rows: Callable[[Box], Array | None], channels: int, bits: int = 8
) -> None:
    """A PNG with the photo's size, profile and metadata.

    `rows` gives a band's (h, w, channels) uint8 or uint16 samples, or None if they are all 0.
    """

    def chunk(name: bytes, data: bytes) -> None:
        file.writelines([len(data).to_bytes(4), name, data, zlib.crc32(data, zlib.crc32(name)).to_bytes(4)])

    def encoded(band: Box) -> tuple[bytes, Array | int]:
        """The band's deflate blocks, and the bytes that they hold, or for zeros their number."""
        samples = rows(band)
        if samples is None:
            length = int(band.height * (1 + band.width * channels * bits // 8))
            return _deflated_zeros(length), length
        filtered = _filtered(samples)
        return _deflated(filtered), filtered

    file.write(_SIGNATURE)
    chunk(b"IHDR", struct.pack(">IIBBxxx", *photo.size, bits, _COLOUR_TYPES[channels]))
    if photo.profile:
        chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(photo.profile))
    if photo.metadata.dpi:
        chunk(b"pHYs", struct.pack(">IIB", *(round(dpi / _METRES_PER_INCH) for dpi in photo.metadata.dpi), 1))
    if exif := tags.exif(photo.metadata):
        chunk(b"eXIf", exif.removeprefix(b"Exif\0\0"))
    if xmp:
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)
    chunk(b"IDAT", _ZLIB_HEADER)
    checksum = zlib.adler32(b"")
    for blocks, plain in in_threads(encoded, bands(photo.size)):
        chunk(b"IDAT", blocks)
        checksum = _adler32_of_zeros(plain, checksum) if isinstance(plain, int) else zlib.adler32(plain.data, checksum)
    chunk(b"IDAT", _LAST_BLOCK + checksum.to_bytes(4))
    chunk(b"IEND", b"")


def _filtered(samples: Array) -> Array:
    """(h, 1 + bytes in a row) uint8: each byte less the same byte of the pixel to its left."""
    plain = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">")).view(np.uint8).reshape(len(samples), -1)
    pixel = samples.shape[-1] * samples.itemsize
    filtered = np.empty((len(plain), 1 + plain.shape[1]), np.uint8)
    filtered[:, 0] = _SUB_FILTER
    filtered[:, 1 : 1 + pixel] = plain[:, :pixel]
    np.subtract(plain[:, pixel:], plain[:, :-pixel], out=filtered[:, 1 + pixel :])
    return filtered


def _deflated(plain: Array) -> bytes:
    """Raw deflate blocks that end on a whole byte, so that the next band's can follow them."""
    compressor = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return compressor.compress(plain.data) + compressor.flush(zlib.Z_SYNC_FLUSH)


@lru_cache(maxsize=4)
def _deflated_zeros(length: int) -> bytes:
    return _deflated(np.zeros(length, np.uint8))


def _adler32_of_zeros(length: int, checksum: int) -> int:
    """`zlib.adler32(bytes(length), checksum)`: zeros leave the low sum alone, and each adds it to the high one."""
    high, low = divmod(checksum, 2**16)
    return (high + low * length) % _ADLER_MODULUS << 16 | low
