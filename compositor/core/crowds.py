"""An area that the user painted for a crowd to fill."""

from typing import Annotated

from pydantic import Field

from compositor.core.frozen import Frozen
from compositor.core.masks import Mask

Density = Annotated[float, Field(ge=0.005, le=1)]
"""People for each square metre of ground: 0.02 is a quiet square, 0.1 a busy pavement and 0.5 a market."""


class CrowdArea(Frozen):
    """Where two areas overlap, the later one's density holds."""

    mask: Mask
    """Where feet may go. It spans the photo."""
    density: Density
