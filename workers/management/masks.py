"""Reads the mask files that commands are given."""

from pathlib import Path

from django.core.management import CommandError

from compositor.core.geometry import Array, Size
from compositor.core.photo import PhotoError, read
from compositor.editing.masked import brightness


def read_mask(path: Path, size: Size) -> Array:
    """(H, W) uint8 brightness, with transparent parts black. `size` is the upright photo's width and height."""
    try:
        return brightness(read(path), size)
    except PhotoError as error:
        raise CommandError(f"{path}: {error}") from error
