"""The inputs and targets of the box network of Tan et al., sections 4.2 and 4.3."""

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.networks.catalogue import IMAGENET_MEAN
from compositor.networks.classes import GRID

SIDE = 480
"""Of the network's square input, in pixels. From the paper."""
BLUR = 3.2
"""The Gaussian's standard deviation, in pixels. From the paper."""
_PADDING = np.rint(np.array(IMAGENET_MEAN) * 255).astype(np.uint8)
_NORMALISED = (np.arange(256, dtype=np.float32)[:, None, None] - np.tile(_PADDING, 2)) / 64
"""(256, 1, 6): the network's input for each byte value in each channel."""
_PALETTE = np.random.RandomState(0).randint(32, 256, (92, 3))
"""A colour for each COCO category id. RandomState's stream is frozen across NumPy versions."""


def layout(size: Size, objects: Array) -> Array:
    """(H, W, 3) uint8: each of `Detr`'s boxes in its category's colour, averaged where they overlap, on black."""
    total = np.zeros((size[1], size[0], 3), np.float32)
    count = np.zeros((size[1], size[0], 1), np.float32)
    for *corners, category, _ in objects:
        Box(*corners).crop(total)[:] += _PALETTE[int(category)]
        Box(*corners).crop(count)[:] += 1
    return np.rint(total / np.maximum(count, 1)).astype(np.uint8)


def squared(image: Array) -> Array:
    """(SIDE, SIDE, 3) uint8: the image in the middle of a square of ImageNet's mean colour."""
    square = np.tile(_PADDING, (SIDE, SIDE)).reshape(SIDE, SIDE, 3)
    inside = Transform.to_square(size_of(image), SIDE).box(Box(0, 0, *size_of(image))).crop(square)
    inside[:] = resize(image, size_of(inside))
    return square


def blurred(image: Array) -> Array:
    return cv2.GaussianBlur(image, (0, 0), BLUR)


def stacked(blurred_image: Array, layout_image: Array) -> Array:
    """From two (H, W, 3) uint8 images to (6, SIDE, SIDE) float32: each squared, less the mean colour, over 64."""
    pair = cv2.merge([squared(blurred_image), squared(layout_image)])
    return cv2.LUT(pair, _NORMALISED).transpose(2, 0, 1)


def network_input(image: Array, objects: Array) -> Array:
    """(6, SIDE, SIDE) float32, for an (H, W, 3) uint8 sRGB image and `Detr`'s objects in it."""
    return stacked(blurred(image), layout(size_of(image), objects))


def in_unit_square(box: Box, size: Size) -> Box:
    """A box in a picture of this size, as fractions of the side of the padded square."""
    return Transform.to_square(size, 1).box(box)


def classes(box: Box, size: Size) -> tuple[int, int]:
    """A box's location class and size class, each from 0 to 224."""
    unit = in_unit_square(box, size)
    return _cell(*unit.foot), _cell(unit.width, unit.height)


def box_of(location: int, size_class: int, size: Size) -> Box:
    """The box, in the pixels of a picture of this size, at the middle of a location class and a size class."""
    return Transform.to_square(size, 1).inverse.box(Box.standing(_middle(location), *_middle(size_class)))


def _cell(x: float, y: float) -> int:
    column, row = (min(max(int(value * GRID), 0), GRID - 1) for value in (x, y))
    return row * GRID + column


def _middle(cell: int) -> tuple[float, float]:
    row, column = divmod(int(cell), GRID)
    return (column + 0.5) / GRID, (row + 0.5) / GRID
