"""How badly a person would suit a place. A cost of 1 is a small oddity; 4 is a plain mistake."""

import math
from dataclasses import dataclass

import numpy as np

from compositor.analysis.light_features import surroundings, toning
from compositor.analysis.scene import Scene
from compositor.analysis.sun import sunlit, sunniness
from compositor.analysis.surfaces import grounds_around
from compositor.core.geometry import Array
from compositor.core.plane import Plane
from compositor.core.spots import Spot
from compositor.people.tags import Tags
from compositor.who.pool import Candidate

VIEWING_SIZE = 1600
"""The longer side, in pixels, at which we expect a picture to be seen."""
_USUAL_CHANGE = 0.45
"""In the light, for a cut-out with no photo: about what those who have one pay, so that neither gains."""
_SPORTS = {"snow": "snow", "court": "tennis", "diamond": "baseball"}
_POSES = {"standing": 0.0, "walking": 0.0, "gesturing": 1.5, "action": 3.0}
_CLOTHES = {
    "pavement": {"barefoot": 6.0},
    "road": {"barefoot": 6.0},
    "stairs": {"barefoot": 6.0},
    "floor": {"winter": 2.0, "barefoot": 1.5, "summer": 0.5},
    "grass": {"barefoot": 2.5, "formal": 1.5, "winter": 1.0},
    "sand": {"winter": 5.0, "formal": 4.0, "mild": 0.7, "barefoot": 1.0},
    "snow": {"summer": 8.0, "barefoot": 9.0, "formal": 5.0, "mild": 3.5},
    "court": {"winter": 4.0, "formal": 3.0, "barefoot": 5.0, "mild": 1.5},
    "diamond": {"winter": 4.0, "formal": 3.0, "barefoot": 5.0, "mild": 1.0},
}


@dataclass(frozen=True)
class Setting:
    grounds: dict[str, float]
    """The share of each kind of ground around the feet."""
    sun: float
    """The probability of direct sunlight."""
    light: Array
    """See `surroundings`."""
    looking_down: float
    """The angle from the camera down to the person's middle, in degrees."""
    viewed_height: float
    """The person's height in pixels, at viewing size."""
    aspect: float
    """The width that is known to be free, over the height."""
    ground_behind: float
    monochrome: bool

    @classmethod
    def at(cls, scene: Scene, spot: Spot, plane: Plane) -> "Setting":
        box, side = spot.box, max(scene.size)
        return cls(
            grounds=grounds_around(scene, box),
            sun=sunniness(scene) * sunlit(scene, box),
            light=surroundings(scene.view, box),
            looking_down=math.degrees(math.atan((box.centre[1] - plane.horizon) / side)),
            viewed_height=box.height / side * min(VIEWING_SIZE, max(scene.photo_size)),
            aspect=box.width / box.height,
            ground_behind=spot.ground_behind,
            monochrome=toning(scene.view) is not None,
        )

    @property
    def activities(self) -> frozenset[str]:
        """Everyday people, and a sport's only where the ground is plainly that sport's."""
        return frozenset({"everyday", *(sport for ground, sport in _SPORTS.items() if self.grounds[ground] > 0.75)})


def misfit(candidate: Candidate, setting: Setting, company: list[Tags], partner: Tags | None) -> float:
    tags, indoors = candidate.tags, setting.grounds["floor"]
    cost = 3 * candidate.distance + _POSES[tags.pose]
    cost += 20 * candidate.silhouette + 20 * (tags.monochrome and not setting.monochrome)
    cost += sum(share * _CLOTHES[ground].get(tags.clothing, 0) for ground, share in setting.grounds.items())
    cost += {
        "sun": 2.0 * (1 - setting.sun) + indoors,
        "soft": 0.8 * setting.sun,
        "indoor": (1 + setting.sun) * (1 - indoors),
    }[tags.light]
    cost += 2.5 * (float(np.abs(setting.light - tags.surroundings).mean()) if tags.surroundings else _USUAL_CHANGE)
    cost += 1.5 * (tags.activity == "everyday" and len(setting.activities) > 1)
    cost += 3 * (tags.clothing == "winter") * setting.sun * (1 - setting.grounds["snow"])
    cost += abs(setting.looking_down - {"low": -8, "level": 4, "high": 18}[tags.elevation]) / 12
    enlargement = setting.viewed_height * tags.stature / candidate.size[1]
    cost += 3 * max(enlargement * tags.edge_width - 0.8, 0) + 4 * (enlargement > 2)
    cost += 12 * max(tags.stature * candidate.size[0] / candidate.size[1] - setting.aspect - 0.07, 0)
    cost += 50 * max(tags.rear_foot + 0.03 - setting.ground_behind, 0)
    cost += 1.5 * (tags.facing == "back" and setting.ground_behind < 0.12)
    if tags.pose == "standing":
        cost += 0.8 * setting.grounds["road"]
    cost += 2.5 * any({tags.clothing, other.clothing} == {"summer", "winter"} for other in company)
    if partner:
        cost += 1.5 * (tags.pose != partner.pose) + 2 * (tags.activity != partner.activity)
        cost += 1.5 * (_axis(tags) != _axis(partner) and "walking" in (tags.pose, partner.pose))
    return cost


def _axis(tags: Tags) -> str:
    return "sideways" if tags.facing in {"left", "right"} else tags.facing
