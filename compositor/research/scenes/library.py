"""Gathers the textures of rendered scenes from training photos."""

from pathlib import Path

import cv2
import numpy as np

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Box, Transform, size_of
from compositor.core.photo import read_srgb
from compositor.networks.classes import SURFACES
from compositor.research.scenes.clusters import Labeller
from compositor.research.scenes.doors import door_boxes
from compositor.research.scenes.model_labels import key_of, model_labels
from compositor.research.scenes.textures import Textures
from compositor.research.training.features import Features

_GROUNDS = ("pavement", "road", "grass", "sand", "snow")
_PATCHES = 3
"""The side of a crop."""
_LEAFY = 12
"""How much more green than red and blue a crop of leaves has, in levels of 255. By eye."""
_DOORS = 120


def gather(photos: list[CocoPhoto], data: Path, features: Features) -> Textures:
    """Ground comes only from softly lit photos, so that it holds no shadows of its own."""
    soft = {key for key, label in model_labels().sunlight.items() if label.light == "soft"}
    library = Textures()
    labeller = Labeller()
    random = np.random.default_rng(0)
    for photo in (photo for photo in photos if key_of(photo.path) in soft):
        possible = labeller(photo, features.of(photo))
        pixels = photo.pixels()
        to_photo = Transform.between(size_of(possible), photo.size)
        for name in (*_GROUNDS, "backdrop", "obstacle"):
            sure = possible[..., SURFACES.index(name)] & (possible.sum(-1) <= 2)
            inside = cv2.erode(sure.astype(np.uint8), np.ones((_PATCHES, _PATCHES)), borderValue=0)
            if not inside.any():
                continue
            row, column = random.choice(np.argwhere(inside))
            crop = to_photo.box(Box(column, row, column + 1, row + 1).grown(_PATCHES)).crop(pixels)
            red, green, blue = crop.mean((0, 1))
            if name in _GROUNDS:
                library.add(name, crop, even=True)
            if green > blue + _LEAFY and green > red:
                library.add("leaves", crop, even=True)
            elif name == "obstacle":
                library.add("thing", crop)
            elif name == "backdrop":
                library.add("wall", crop, even=True)
    for path, doors in list(door_boxes(data))[:_DOORS]:
        pixels = read_srgb(path)
        library.add("door", Transform.between((1, 1), size_of(pixels)).box(doors[0]).crop(pixels))
    return library
