"""How badly a person would suit a place. A cost of 1 is a small oddity; 4 is a plain mistake.

Every cost here was set by eye, but for `_USUAL_CHANGE`.
"""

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
_ELEVATIONS = {"low": -8, "level": 4, "high": 18}
"""How far down the camera looked, in degrees, for each value of that tag."""

_LAST_RESORT = 20
"""For a silhouette, or a monochrome person in a colour photo."""
_PER_DISTANCE = 3
"""Of the cosine distance between the spot and the person's own."""
_OUT_OF_KIT = 1.5
_COAT_IN_SUN = 3
_SUNLIT_IN_SHADE = 2
_SOFT_IN_SUN = 0.8
_PER_LIGHT_CHANGE = 2.5
_PER_DEGREE = 1 / 12
_PER_BLUR = 3
_UNNOTICED_BLUR = 0.8
"""In pixels at viewing size."""
_PER_DOUBLING = 4
_UNNOTICED_ENLARGEMENT = 0.9
_PER_EXTRA_WIDTH = 12
_SPARE_WIDTH = 0.07
"""In heights, as are the lengths below."""
_PER_STEP_OFF_GROUND = 50
_SHOE = 0.03
_FACING_A_WALL = 1.5
_ARMS_LENGTH = 0.12
_STANDING_IN_ROAD = 0.8
_OTHER_SEASON = 2.5
_OTHER_POSE = 1.5
_OTHER_ACTIVITY = 2
_OTHER_HEADING = 1.5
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
        box = spot.box
        side = max(scene.size)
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
    """The sum of the costs. `company` is everybody else who was added, and `partner` the one whom they stand beside."""
    tags = candidate.tags
    cost = _PER_DISTANCE * candidate.distance + _POSES[tags.pose]
    if candidate.silhouette:
        cost += _LAST_RESORT
    if tags.monochrome and not setting.monochrome:
        cost += _LAST_RESORT
    cost += _dress_cost(tags, setting) + _light_cost(tags, setting) + _view_cost(candidate, setting)
    return cost + _room_cost(candidate, setting) + _company_cost(tags, company, partner)


def _dress_cost(tags: Tags, setting: Setting) -> float:
    cost = sum(share * _CLOTHES[ground].get(tags.clothing, 0) for ground, share in setting.grounds.items())
    if tags.activity == "everyday" and len(setting.activities) > 1:
        cost += _OUT_OF_KIT
    if tags.clothing == "winter":
        cost += _COAT_IN_SUN * setting.sun * (1 - setting.grounds["snow"])
    return cost


def _light_cost(tags: Tags, setting: Setting) -> float:
    indoors = setting.grounds["floor"]
    of_kind = {
        "sun": _SUNLIT_IN_SHADE * (1 - setting.sun) + indoors,
        "soft": _SOFT_IN_SUN * setting.sun,
        "indoor": (1 + setting.sun) * (1 - indoors),
    }
    change = float(np.abs(setting.light - tags.surroundings).mean()) if tags.surroundings else _USUAL_CHANGE
    return of_kind[tags.light] + _PER_LIGHT_CHANGE * change


def _view_cost(candidate: Candidate, setting: Setting) -> float:
    """For having been photographed from another height, or with too few pixels."""
    tags = candidate.tags
    enlargement = setting.viewed_height * tags.stature / candidate.size[1]
    cost = _PER_DEGREE * abs(setting.looking_down - _ELEVATIONS[tags.elevation])
    cost += _PER_BLUR * max(enlargement * tags.edge_width - _UNNOTICED_BLUR, 0)
    return cost + _PER_DOUBLING * max(math.log2(max(enlargement, 1e-3) / _UNNOTICED_ENLARGEMENT), 0)


def _room_cost(candidate: Candidate, setting: Setting) -> float:
    tags = candidate.tags
    width = tags.stature * candidate.size[0] / candidate.size[1]
    cost = _PER_EXTRA_WIDTH * max(width - setting.aspect - _SPARE_WIDTH, 0)
    cost += _PER_STEP_OFF_GROUND * max(tags.rear_foot + _SHOE - setting.ground_behind, 0)
    if tags.facing == "back" and setting.ground_behind < _ARMS_LENGTH:
        cost += _FACING_A_WALL
    if tags.pose == "standing":
        cost += _STANDING_IN_ROAD * setting.grounds["road"]
    return cost


def _company_cost(tags: Tags, company: list[Tags], partner: Tags | None) -> float:
    cost = 0.0
    if any({tags.clothing, other.clothing} == {"summer", "winter"} for other in company):
        cost += _OTHER_SEASON
    if partner and tags.pose != partner.pose:
        cost += _OTHER_POSE
    if partner and tags.activity != partner.activity:
        cost += _OTHER_ACTIVITY
    if partner and _axis(tags) != _axis(partner) and "walking" in (tags.pose, partner.pose):
        cost += _OTHER_HEADING
    return cost


def _axis(tags: Tags) -> str:
    return "sideways" if tags.facing in {"left", "right"} else tags.facing
