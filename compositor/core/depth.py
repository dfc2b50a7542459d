"""A renderer's depth pass: how it is stored, and what a document keeps of it.

It is stored as a cut-out is, in an (h, w, 4) uint8 picture. Red and green are the high and low bytes of a code that is
linear in the logarithm of the distance, in steps of 0.02%.
"""

import base64
import math
import zlib
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Point, Size, size_of

NEAREST = 0.05
FARTHEST = 20_000
"""In metres. Anything farther is sky."""
PRECISION = 0.0025
"""The relative error allowed to a depth: a few steps of a half float."""
_SKY = 2**16 - 1
_STEP = math.log(FARTHEST / NEAREST) / _SKY
_INVERSES = np.append(np.exp(-_STEP * np.arange(_SKY)) / NEAREST, 0).astype(np.float32)
"""One over the distance, for each code."""
_RISE_UNIT = 2**-14
"""Rises are stored as whole multiples of this share of the photo's height."""


def packed(metres: Array) -> Array:
    """From (h, w) floats to the stored picture. Renderers mark the sky with 0, infinity, NaN or a huge number."""
    distances = np.where(metres > 0, metres, np.float32(FARTHEST)).clip(NEAREST, FARTHEST)
    codes = np.rint(np.log(distances / NEAREST) / _STEP).clip(0, _SKY).astype(">u2")
    picture = np.zeros((*codes.shape, 4), np.uint8)
    picture[..., :2] = np.ascontiguousarray(codes)[..., None].view(np.uint8)
    picture[..., 3] = 255
    return picture


def inverse_distances(picture: Array) -> Array:
    """From any part of the stored picture to (h, w) float32: one over the distance in metres, and 0 for the sky."""
    return _INVERSES[picture[..., 0].astype(np.uint16) << 8 | picture[..., 1]]


class Rays(NamedTuple):
    """The lens of a pass that measures along each ray, and not along the camera's axis. Lengths are photo heights."""

    focal: float
    x: float
    y: float
    """Where the axis meets the photo, from its top left corner."""

    def stretch(self, x: Array, y: Array) -> Array:
        """The length of the ray through each of these points, over its length along the axis."""
        return np.sqrt(1 + ((x - self.x) ** 2 + (y - self.y) ** 2) / self.focal**2)


class Rises(NamedTuple):
    """A grid that spans the photo. For feet in each cell, how far their base row is below their own row.

    The base row is where the main ground is as far from the camera as they are. So the rise is 0 on the main ground,
    and positive on a higher level.
    """

    width: int
    height: int
    values: str
    """Base64 of deflated little-endian int32."""

    @classmethod
    def of(cls, shares: Array) -> "Rises":
        """From (rows, columns) floats, in photo heights."""
        whole = np.rint(shares / _RISE_UNIT).astype("<i4")
        return cls(*size_of(shares), base64.b64encode(zlib.compress(whole.tobytes())).decode())

    def grid(self) -> Array:
        """(rows, columns) floats, in photo heights."""
        return _grid(self) * _RISE_UNIT

    def at(self, point: Point, size: Size) -> float:
        """The rise, in pixels, at a point of a photo of this size."""
        column = _grid(self)[:, min(max(int(point[0] / size[0] * self.width), 0), self.width - 1)]
        place = point[1] / size[1] * self.height
        row = min(max(int(place), 0), self.height - 1)
        around = column[max(row - 1, 0) : row + 2].tolist()
        # At the edge of a level, the gentler step is the one that stays on it.
        step = min((below - above for above, below in pairwise(around)), key=abs, default=0)
        return (int(column[row]) + step * (place - row - 0.5)) * _RISE_UNIT * size[1]


class Depth(Frozen):
    """A depth pass, with the ground that was found in it. Rows are in photo heights, so it fits a photo of any size."""

    picture: str
    """Its stored name."""
    horizon: float
    tilt: float
    """As in `Plane`."""
    reach: float
    """The distance in metres of the main ground one photo height below the horizon, along the camera's axis."""
    camera_height: float
    """In metres above that ground."""
    rises: Rises
    rays: Rays | None = None


@lru_cache(maxsize=8)
def _grid(rises: Rises) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(rises.values)), "<i4").reshape(rises.height, rises.width)
