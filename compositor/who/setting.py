"""What casting knows about a spot: its ground, its light, and how the camera sees it."""

import math
from dataclasses import dataclass

from compositor.analysis.light_features import surroundings
from compositor.analysis.scene import Scene
from compositor.analysis.sun import sunlit, sunniness
from compositor.analysis.surfaces import grounds_around
from compositor.analysis.tone import tone_of
from compositor.core.geometry import Array
from compositor.core.plane import Plane
from compositor.core.spots import Spot
from compositor.who.descriptors import DINO

VIEWING_SIZE = 4000
"""The longer side, in pixels, at which we expect a picture to be seen."""
_SPORTS = {"snow": "snow", "court": "tennis", "diamond": "baseball"}


@dataclass(frozen=True)
class Setting:
    spot: Spot
    grounds: dict[str, float]
    """The share of each kind of ground around the feet."""
    sun: float
    """The probability of direct sunlight."""
    light: Array
    """See `surroundings`."""
    context: Array
    """See `descriptors.DINO`."""
    looking_down: float
    """The angle from the camera down to the person's middle, in degrees."""
    share: float
    """The person's height over the photo's."""
    viewed_height: float
    """The person's height in pixels, at viewing size."""
    monochrome: bool

    @classmethod
    def at(cls, scene: Scene, spot: Spot, plane: Plane) -> "Setting":
        box = spot.box
        side = max(scene.size)
        return cls(
            spot=spot,
            grounds=grounds_around(scene, box),
            sun=sunniness(scene) * sunlit(scene, box),
            light=surroundings(scene.view, box),
            context=DINO.describe(scene, box),
            looking_down=math.degrees(math.atan((box.centre[1] - plane.horizon) / side)),
            share=box.height / scene.size[1],
            viewed_height=box.height / side * min(VIEWING_SIZE, max(scene.photo_size)),
            monochrome=tone_of(scene) is not None,
        )

    @property
    def activities(self) -> frozenset[str]:
        """Everyday people, and a sport's only where the ground is plainly that sport's."""
        return frozenset({"everyday", *(sport for ground, sport in _SPORTS.items() if self.grounds[ground] > 0.75)})
