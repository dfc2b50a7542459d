"""Tells an export's format from its file's name."""

from collections.abc import Iterable
from pathlib import Path

from compositor.export import suffix

FLAT = ("png", "jpg")
"""The formats that need no document."""
_LONG_SUFFIXES = {".jpeg": ".jpg", ".tiff": ".tif"}


def format_of(path: Path, formats: Iterable[str]) -> str:
    """The one among `formats` whose suffix ends the name, in either case. Raises ValueError if none does."""
    name = path.stem.lower() + _LONG_SUFFIXES.get(path.suffix.lower(), path.suffix.lower())
    suffixes = {suffix(format): format for format in formats}
    for ending, format in suffixes.items():
        if name.endswith(ending):
            return format
    raise ValueError(f"Cannot write {path}: its name must end in one of {', '.join(suffixes)}.")
