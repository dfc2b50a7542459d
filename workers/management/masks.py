"""Reads the masks that users draw."""

from pathlib import Path

import cv2
from django.core.management import CommandError

from compositor.core.geometry import Array, Size
from compositor.core.photo import PhotoError, read


def read_mask(path: Path, size: Size) -> Array:
    """(H, W) uint8 brightness, with whatever is transparent as black."""
    try:
        mask = read(path)
    except PhotoError as error:
        raise CommandError(f"{path}: {error}") from error
    if mask.size != size:
        raise CommandError("{} is {} × {} pixels, and its upright photo is {} × {}.".format(path, *mask.size, *size))
    grey = cv2.cvtColor(mask.pixels, cv2.COLOR_RGB2GRAY)
    return grey if mask.alpha is None else cv2.multiply(grey, mask.alpha, scale=1 / 255)
