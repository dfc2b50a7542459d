"""Reads entries from ZIPs that anybody may have made."""

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from compositor.core.photo import PhotoError

DAMAGE = (BadZipFile, KeyError, OSError, EOFError, ValueError, RuntimeError, zlib.error)
"""All that `zipfile` raises on a damaged file."""


def read(archive: ZipFile, entry: ZipInfo) -> bytes:
    """Never unpacks more than the entry claims to hold, which only these two methods let us ensure."""
    if entry.flag_bits & 1:
        raise PhotoError("It is encrypted.")
    if entry.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise PhotoError("It is not compressed in the usual way. Make the ZIP again, with Deflate.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)
