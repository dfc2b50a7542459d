"""The critic: a linear probe on DINOv2 that predicts how a reviewer would rate an added person."""

from functools import cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Transform, size_of, warp
from compositor.networks import weights

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

CROP = (112, 182)
"""Width and height in pixels."""
GRID = (13, 8)
"""Its rows and columns of patches."""
_CROP_HEIGHT = 1.3
"""In heights of the person, who so spans ten rows of patches, with one above them and two below."""
BODY = np.s_[..., 1:10, 2:6, :]
FEET = np.s_[..., 10:, 1:7, :]


def crop_around(picture: Array, person: Box) -> Array:
    """(182, 112, 3): the part of an (H, W, 3) uint8 picture around a person's box."""
    height = _CROP_HEIGHT * person.height
    window = Box.standing((person.centre[0], person.y1 + 0.2 * person.height), height * CROP[0] / CROP[1], height)
    part = window.padded(4, 4).snapped(size_of(picture))
    return warp(part.crop(picture), Transform.into(window, CROP).box(part), Box(0, 0, *CROP), cv2.BORDER_REPLICATE)


def features(networks: "Networks", crop: Array) -> Array:
    """(1152,) for a crop: the class token, and the mean patches of the body and of the feet."""
    tokens = networks.dino.tokens(crop)
    patches = tokens[1:].reshape(*GRID, -1)
    return np.concatenate([tokens[0], patches[BODY].mean((0, 1)), patches[FEET].mean((0, 1))])


def realism(networks: "Networks", crops: list[Array]) -> Array:
    """(N,) scores for crops of one spot. Higher is more believable."""
    return np.array([features(networks, crop) for crop in crops]) @ _probe()


@cache
def _probe() -> Array:
    return weights.CRITIC.read()[0]["probe"]
