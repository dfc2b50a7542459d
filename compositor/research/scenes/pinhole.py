"""A pinhole camera above level ground. In the world, x runs right, y up and z away from the camera."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from compositor.core.geometry import Array, Size, pixel_grid


@dataclass(frozen=True)
class Pinhole:
    size: Size
    focal: float
    """In pixels."""
    pitch: float = 0
    """In radians, positive when looking down."""
    roll: float = 0
    """In radians, positive when upright things lean to the right in the picture."""
    shift: float = 0
    """How many pixels the optical axis lies below the picture's middle, as after a crop or with a shift lens."""

    @cached_property
    def to_world(self) -> Array:
        """(3, 3): from a pixel (x, y, 1) to the direction of its ray, scaled to one unit along the optical axis."""
        width, height = self.size
        unproject = np.array([[1, 0, -width / 2], [0, -1, height / 2 + self.shift], [0, 0, self.focal]]) / self.focal
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        unroll = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        cos, sin = math.cos(self.pitch), math.sin(self.pitch)
        return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ unroll @ unproject

    def rays(self) -> Array:
        """(H, W, 3) float32: the ray through the middle of each pixel."""
        matrix = self.to_world.astype(np.float32)
        return (pixel_grid(self.size).astype(np.float32) + 0.5) @ matrix[:, :2].T + matrix[:, 2]

    @property
    def horizon(self) -> float:
        """The row at which the horizon crosses the middle column, as a fraction of the picture's height."""
        across, down, constant = self.to_world[1]
        return float(-(across * self.size[0] / 2 + constant) / down / self.size[1])

    @property
    def convergence(self) -> float:
        """How much more the verticals lean, in radians, for each picture height to the right."""
        return math.tan(self.pitch) / self.focal * self.size[1]
