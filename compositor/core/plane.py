"""The ground plane. On level ground, a person's height grows with their foot row, from zero at the horizon."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from compositor.core.geometry import Transform

_STEEPEST = 0.04
"""The least value of the terms of `Plane.height_at` that vanish straight below the camera, and level with a head."""


class Plane(NamedTuple):
    """Level ground, as seen in one picture."""

    horizon: float
    """The horizon's row, in pixels. It may lie outside the picture."""
    slope: float
    """An adult's height over the camera's. Without `tilt`, the pixels that they gain for each row below the horizon."""
    tilt: float = 0
    """One over the number of rows from the horizon down to where verticals meet. 0 if they are parallel."""

    def height_at(self, row: Any, base: Any = None) -> Any:
        """The height in pixels of an adult whose feet are on a row, or an array of rows; 0 at the horizon and above.

        For someone on another level, `base` is the row at which this plane is as far from the camera as their feet.
        """
        upright = np.maximum(self.slope * ((row if base is None else base) - self.horizon), 0)
        if not self.tilt:
            return upright
        # The cross-ratio of foot, head, horizon and vanishing point (Criminisi et al., 2000), solved for the head.
        at_feet = np.maximum(1 - self.tilt * (row - self.horizon), _STEEPEST)
        return upright * at_feet / np.maximum(1 - self.tilt * upright, _STEEPEST)

    def through(self, change: Transform) -> "Plane":
        """The same plane in a picture that `change` has scaled evenly or shifted."""
        return Plane(change.point((0, self.horizon))[1], self.slope, self.tilt / change.sy)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """In a document it is `[horizon, slope]`, followed by the tilt if there is one."""
        numbers = core_schema.tuple_variable_schema(core_schema.float_schema(), min_length=2, max_length=3)
        written = core_schema.plain_serializer_function_ser_schema(lambda plane: plane[: 3 if plane.tilt else 2])
        return core_schema.no_info_after_validator_function(lambda given: cls(*given), numbers, serialization=written)
