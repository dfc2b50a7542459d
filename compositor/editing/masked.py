"""Erases the part of a photo that a user's mask marks."""

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2

from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Size
from compositor.core.photo import Photo, PhotoError
from compositor.editing.removal import erase

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks


def brightness(mask: Photo, size: Size) -> Array:
    """(H, W) uint8, with transparent parts black. Raises PhotoError unless the mask has this width and height."""
    if mask.size != size:
        raise PhotoError("The mask is {} × {} pixels, and its upright photo is {} × {}.".format(*mask.size, *size))
    grey = cv2.cvtColor(mask.pixels, cv2.COLOR_RGB2GRAY)
    return grey if mask.alpha is None else cv2.multiply(grey, mask.alpha, scale=1 / 255)


def erase_masked(photo: Photo, mask: Array, networks: "Networks") -> Photo:
    """A copy of the photo, filled where the (H, W) uint8 mask is above 127. Every other pixel keeps its value."""
    hole = mask > 127
    if hole.all():
        raise PhotoError("The whole mask is white, so there is nothing to fill it from.")
    pixels = photo.pixels.copy()
    if not hole.any():
        return replace(photo, pixels=pixels, notes=(*photo.notes, "The mask has no white, so nothing was erased."))
    window, filled = erase(Scene.of(photo, networks), pixels, hole)
    window.crop(pixels)[:] = filled
    return replace(photo, pixels=pixels)
