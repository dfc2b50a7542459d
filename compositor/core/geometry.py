"""Boxes and changes of coordinates. Pixel (0, 0) covers the square from (0, 0) to (1, 1); y runs down."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float]
Size = tuple[int, int]
"""Width, then height."""
_MAX_ASPECT = 16
SHRINK_FIRST_BELOW = 0.75
"""By eye: below this scale, interpolation alone would alias."""


class Box(NamedTuple):
    """Left, top, right and bottom edges."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def from_xywh(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x, y, x + width, y + height)

    @classmethod
    def standing(cls, foot: Point, width: float, height: float) -> "Box":
        """The box whose bottom centre is `foot`."""
        return cls(foot[0] - width / 2, foot[1] - height, foot[0] + width / 2, foot[1])

    @classmethod
    def around(cls, mask: Array) -> "Box":
        """The tight box of a mask's non-zero pixels."""
        return cls.from_xywh(*cv2.boundingRect((mask > 0).view(np.uint8)))

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> Point:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def foot(self) -> Point:
        return self.centre[0], self.y1

    def padded(self, x: float, y: float) -> "Box":
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def grown(self, factor: float) -> "Box":
        """Scaled about its centre."""
        return self.padded(self.width * (factor - 1) / 2, self.height * (factor - 1) / 2)

    def overlapping(self, other: "Box") -> "Box":
        return Box(max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1))

    def overlap(self, other: "Box") -> float:
        """The area shared with `other`."""
        return self.overlapping(other).area

    def iou(self, other: "Box") -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def margin(self, size: Size) -> float:
        """The distance to the nearest edge of a picture; negative if the box crosses it."""
        return min(self.x0, self.y0, size[0] - self.x1, size[1] - self.y1)

    def slices(self, size: Size) -> tuple[slice, slice]:
        """The rows and columns that the box touches in a picture of this size; empty if it lies outside."""
        x0, x1 = (min(max(x, 0), size[0]) for x in (math.floor(self.x0), math.ceil(self.x1)))
        y0, y1 = (min(max(y, 0), size[1]) for y in (math.floor(self.y0), math.ceil(self.y1)))
        return slice(y0, y1), slice(x0, x1)

    def snapped(self, size: Size) -> "Box":
        """The whole pixels that the box touches in a picture of this size."""
        rows, columns = self.slices(size)
        return Box(columns.start, rows.start, columns.stop, rows.stop)

    def crop(self, image: Array) -> Array:
        """A view of the pixels that the box touches."""
        return image[self.slices(size_of(image))]


class Transform(NamedTuple):
    """A change of coordinates: scale by (sx, sy), then shift by (dx, dy)."""

    sx: float
    sy: float
    dx: float = 0
    dy: float = 0

    @classmethod
    def between(cls, source: Size, target: Size) -> "Transform":
        """From a picture to a resized copy of it."""
        return cls(target[0] / source[0], target[1] / source[1])

    @classmethod
    def into(cls, box: Box, target: Size) -> "Transform":
        """From a picture to its crop `box`, resized to `target`."""
        sx = target[0] / box.width
        sy = target[1] / box.height
        return cls(sx, sy, -box.x0 * sx, -box.y0 * sy)

    @classmethod
    def to_square(cls, source: Size, side: float) -> "Transform":
        """From a picture to the middle of the smallest square that holds it, resized to `side`."""
        scale = side / max(source)
        return cls(scale, scale, (side - source[0] * scale) / 2, (side - source[1] * scale) / 2)

    @property
    def inverse(self) -> "Transform":
        return Transform(1 / self.sx, 1 / self.sy, -self.dx / self.sx, -self.dy / self.sy)

    def point(self, point: Point) -> Point:
        return float(point[0] * self.sx + self.dx), float(point[1] * self.sy + self.dy)

    def box(self, box: Box) -> Box:
        (x0, y0), (x1, y1) = self.point((box.x0, box.y0)), self.point((box.x1, box.y1))
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def planar(image: Array) -> Array:
    """The same (H, W, C) values, stored a channel at a time. NumPy then broadcasts over C several times as fast."""
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(image, -1, 0)), 0, -1)


def interleaved(image: Array) -> Array:
    """The inverse of `planar`, for OpenCV."""
    return cv2.merge(list(np.moveaxis(image, -1, 0)))


def pixel_grid(size: Size) -> Array:
    """(H, W, 2): each pixel's column and row."""
    return np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1])))


def size_with_area(size: Size, area: float, multiple: int = 1) -> Size:
    """A size of about this area and the same shape, with sides that are multiples of `multiple`.

    Shapes longer than 16:1 are squeezed to that, so that the short side never vanishes.
    """
    aspect = min(max(size[0] / size[1], 1 / _MAX_ASPECT), _MAX_ASPECT)
    height = math.sqrt(area / aspect)
    return max(round(height * aspect / multiple), 1) * multiple, max(round(height / multiple), 1) * multiple


def resize(image: Array, size: Size) -> Array:
    """Resample to `size`: by area when shrinking, else bilinearly."""
    shrinking = size[0] * size[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def size_within(size: Size, longest: int) -> Size:
    """The size, scaled down if need be so that no side is longer than `longest`."""
    scale = min(longest / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def shrink(image: Array, longest: int) -> Array:
    return image if max(size_of(image)) <= longest else resize(image, size_within(size_of(image), longest))


def warp(
    source: Array, box: Box, window: Box, border: int = cv2.BORDER_CONSTANT, how: int = cv2.INTER_CUBIC, lean: float = 0
) -> Array:
    """Stretch `source` over `box`, whose edges may be fractional, and return the pixels inside `window`.

    Both boxes are in one picture's pixels. The result is (window.height, window.width), with the source's channels.
    `border` and `how` are OpenCV's border mode and interpolation.

    With `lean`, each row moves that many pixels to the right for each that it lies above the bottom of the box.
    """
    if box.height < SHRINK_FIRST_BELOW * len(source) and how != cv2.INTER_NEAREST:
        source = resize(source, (max(round(box.width), 1), max(round(box.height), 1)))
    to_source = Transform.into(box, size_of(source))
    # OpenCV puts pixel centres at whole numbers.
    x, y = to_source.point((window.x0 + 0.5 - lean * (box.y1 - window.y0 - 0.5), window.y0 + 0.5))
    matrix = np.array([[to_source.sx, lean * to_source.sx, x - 0.5], [0, to_source.sy, y - 0.5]])
    flags = how | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, matrix, (int(window.width), int(window.height)), flags=flags, borderMode=border)
