"""Reads entries from untrusted ZIP files."""

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from compositor.core.photo import PhotoError

DAMAGE = (BadZipFile, KeyError, OSError, EOFError, ValueError, RuntimeError, zlib.error)
"""All that `zipfile` raises on a damaged file."""
_ENCRYPTED = 1


def read(archive: ZipFile, entry: ZipInfo) -> bytes:
    """The entry's bytes. Only stored and deflated entries are read: `zipfile` unpacks the others without a limit."""
    if entry.flag_bits & _ENCRYPTED:
        raise PhotoError("It is encrypted.")
    if entry.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise PhotoError("It is not compressed in the usual way. Make the ZIP again, with Deflate.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)
