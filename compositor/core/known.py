"""What the user knows of a photo, as a renderer does. Whatever is left out is estimated."""

from typing import Annotated

from pydantic import Field

from compositor.core.frozen import Frozen
from compositor.core.masks import Mask

Row = Annotated[float, Field(ge=-1e6, le=1e6)]
CAMERA_HEIGHTS = (0.1, 2000)
"""The lowest and highest camera, in metres above the ground."""
CameraHeight = Annotated[float, Field(ge=CAMERA_HEIGHTS[0], le=CAMERA_HEIGHTS[1])]
FOCALS = (8, 600)
"""The shortest and longest lens, in millimetres."""
Focal = Annotated[float, Field(ge=FOCALS[0], le=FOCALS[1])]


class KnownSun(Frozen):
    direction: float = Field(ge=-360, le=360)
    """Where shadows fall on the ground, in degrees: 0 to the right, 90 towards the camera."""
    length: float = Field(ge=0, le=4)
    """A shadow's length, over the height of what casts it."""


class Known(Frozen):
    horizon: Row | None = None
    """A row of the upright photo. It may lie outside it."""
    camera_height: CameraHeight | None = None
    """In metres above the ground."""
    focal: Focal | None = None
    """In millimetres, with the photo's longer side 36 mm long."""
    sun: KnownSun | None = None
    ground: Mask | None = None
    """Where people can stand. See `masks.ground_mask`."""
    depth: str | None = None
    """The stored name of a depth pass, as `depth.read_depth` gives it: an RGBA picture that never changes."""

    def scaled(self, factor: float) -> "Known":
        """The same for a copy of the photo that is `factor` times as high."""
        return self if self.horizon is None else self.model_copy(update={"horizon": self.horizon * factor})
