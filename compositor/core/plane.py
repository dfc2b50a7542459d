"""The ground plane. On level ground, a person's height is linear in their foot row, and zero at the horizon."""

from typing import Any, NamedTuple

import numpy as np

from compositor.core.geometry import Transform


class Plane(NamedTuple):
    """Level ground, as seen in one picture."""

    horizon: float
    """The horizon's row, in pixels. It may lie outside the picture."""
    slope: float
    """The pixels of height that an adult gains for each row below the horizon: their height over the camera's."""

    def height_at(self, row: Any) -> Any:
        """The height in pixels of an adult whose feet are on a row, or an array of rows; 0 at the horizon and above."""
        return np.maximum(self.slope * (row - self.horizon), 0)

    def through(self, change: Transform) -> "Plane":
        """The same plane in a picture that `change` has scaled evenly or shifted."""
        return Plane(change.point((0, self.horizon))[1], self.slope)
