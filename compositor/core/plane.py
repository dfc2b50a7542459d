"""The ground plane. On level ground, a person's height is linear in their foot row, and zero at the horizon."""

from typing import Any, NamedTuple

import numpy as np

from compositor.core.geometry import Transform


class Plane(NamedTuple):
    horizon: float
    slope: float
    """An adult's height over the camera's."""

    def height_at(self, row: Any) -> Any:
        """Of an adult whose feet are on this row, or these; zero at the horizon and above."""
        return np.maximum(self.slope * (row - self.horizon), 0)

    def through(self, change: Transform) -> "Plane":
        return Plane(change.point((0, self.horizon))[1], self.slope)
