"""The camera's lens and tilt. With the ground plane, they say how upright things and their shadows are drawn."""

import math
from typing import NamedTuple

from compositor.core.geometry import Point, Size

FULL_FRAME = 36
"""The longer side of a full-frame sensor, in millimetres."""
_MOST_LEAN = 20
"""Degrees."""


class Camera(NamedTuple):
    focal: float = 1
    """The focal length, as a multiple of the photo's longer side."""
    roll: float = 0
    """How far the verticals in the photo's middle lean to the right, in degrees."""
    convergence: float = 0
    """How many degrees more they lean for each photo height to the right. Positive when looking down."""

    def lean_at(self, point: Point, size: Size) -> float:
        """How many pixels a vertical at this point of a photo goes to the right, for each that it goes up."""
        degrees = self.roll + self.convergence * (point[0] - size[0] / 2) / size[1]
        return math.tan(math.radians(min(max(degrees, -_MOST_LEAN), _MOST_LEAN)))
