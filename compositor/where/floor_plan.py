"""Converts between the view's pixels and metres on the ground."""

import math
from typing import Any, NamedTuple

import numpy as np

from compositor.analysis.camera import focal_length, pitch
from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.document import ADULT
from compositor.core.geometry import Array, Point

_LEAST_SQUASH = 0.004
"""Keeps lengths finite at the horizon."""
_LEAST_UPRIGHT = 0.25
"""Keeps them finite straight below the camera."""


class FloorPlan(NamedTuple):
    """A pinhole camera over level ground. Ground coordinates are metres to the right, and towards the camera.

    A direction on the ground is so the same angle as `Spot.heading`. Methods take numbers or arrays: a point (x, y) of
    the view, and the `height` in pixels of an adult who stands there.
    """

    middle: Point
    """Where the optical axis meets the view."""
    focal: float
    """In pixels."""
    horizon: float
    pitch: float
    """How far the camera looks down, in radians."""

    @classmethod
    def of(cls, scene: Scene, ground_map: GroundMap) -> "FloorPlan":
        focal = focal_length(scene) * max(scene.size)
        horizon = ground_map.plane.horizon
        down = math.radians(pitch(scene))
        return cls((scene.size[0] / 2, horizon + focal * math.tan(down)), focal, horizon, down)

    def project(self, right: float, nearer: float, below: float) -> Point:
        """Where the view shows a point that is so many metres right of, nearer than and below the camera."""
        depth = below * math.sin(self.pitch) - nearer * math.cos(self.pitch)
        down = below * math.cos(self.pitch) + nearer * math.sin(self.pitch)
        return float(self.middle[0] + self.focal * right / depth), float(self.middle[1] + self.focal * down / depth)

    def scale(self, y: Any, height: Any) -> Any:
        """How many pixels a metre across the view takes."""
        return np.maximum(height, 1e-3) / (ADULT * self._upright(y))

    def position(self, x: Any, y: Any, height: Any) -> Array:
        """(..., 2): the place on the ground, measured from below the camera."""
        scale = self.scale(y, height)
        return _pairs((x - self.middle[0]) / scale, -self.focal * self._upright(y) / scale)

    def step(self, x: Any, y: Any, height: Any, right: Any, nearer: Any) -> Array:
        """(..., 2): the point of the view that is reached by going so many metres from (x, y)."""
        scale = self.scale(y, height)
        growth = 1 / np.maximum(1 - nearer * math.cos(self.pitch) * scale / self.focal, 0.25)
        across = self.middle[0] + (x - self.middle[0] + right * scale) * growth
        return _pairs(across, y + nearer * scale * self._squash(y) * growth)

    def heading(self, x: Any, y: Any, across: Any, down: Any) -> Any:
        """The direction on the ground, in degrees, of a line that runs `across` and `down` the view at (x, y)."""
        nearer = down / self._squash(y)
        right = across - nearer * math.cos(self.pitch) * (x - self.middle[0]) / self.focal
        return np.degrees(np.arctan2(nearer, right))

    def pixel_area(self, y: Any, height: Any) -> Any:
        """The square metres of ground that one pixel shows."""
        return 1 / (self.scale(y, height) ** 2 * self._squash(y))

    def _squash(self, y: Any) -> Any:
        """How much a length on the ground shrinks when it points at the camera."""
        return np.maximum(math.cos(self.pitch) * (y - self.horizon) / self.focal, _LEAST_SQUASH)

    def _upright(self, y: Any) -> Any:
        """How much a vertical length shrinks."""
        below = (y - self.middle[1]) / self.focal
        return np.maximum(math.cos(self.pitch) - below * math.sin(self.pitch), _LEAST_UPRIGHT)


def _pairs(first: Any, second: Any) -> Array:
    return np.stack(np.broadcast_arrays(first, second), -1)
