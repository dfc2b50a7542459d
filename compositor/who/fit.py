"""How badly each person would suit a place. A cost of 1 is a small oddity; 4 is a plain mistake.

The learned `affinity` and the costs of standing out are fitted to data. The rest were set by eye, and most were then
confirmed by blind ratings (docs/review.md).
"""

import math

import numpy as np

from compositor.core.geometry import Array
from compositor.people.tags import Tags
from compositor.who.affinity import affinity
from compositor.who.roster import Roster
from compositor.who.setting import Setting

_USUAL_CHANGE = 0.45
"""In the light, for a cut-out with no photo: about what those who have one pay, so that neither gains."""
_USUAL_COLOURS = 4.5
"""Likewise for standing out, for someone whose colours were not measured."""
_ELEVATIONS = {"low": -8, "level": 4, "high": 18}
"""How far down the camera looked, in degrees, for each value of that tag."""

LAST_RESORT = 20
"""For a silhouette, or a monochrome person in a colour photo."""
_PER_DISTANCE = 3
"""Of the cosine distance between the spot and the person's own."""
_PER_AFFINITY = 0.4
_STANDING_OUT = {3: 2.5, 5: 2.9, 19: 2.7}
"""By index into the `colours` tag: for the median brightness, the highlights and the saturation."""
_DIMMEST = (-0.75, -0.1, 0)
"""Below these, the costs rise again. About a fifth of the starter pool is darker."""
_PER_WIDTH = 10
"""Stray limbs and loads draw the eye."""
_FACING = {"front": 1.5, "back": -0.5}
_MID_STRIDE = 1
_NOTICED = (0.04, 0.16)
"""Standing out starts to cost, and costs in full, at these shares of the photo's height."""
_DRESS = 2.5
"""Scales all costs of clothes and loads, so that no place in the queue puts bare feet on snow."""
_OUT_OF_KIT = 1.5
_COAT_IN_SUN = 3
_SUNLIT_IN_SHADE = 2
_SOFT_IN_SUN = 0.8
_PER_LIGHT_CHANGE = 2.5
_PER_DEGREE = 1 / 12
_PER_BLUR = 7
_UNNOTICED_BLUR = 0.4
"""In pixels at viewing size."""
_ENLARGEMENTS = {0.9: 6, 1.2: 18}
"""The cost of each doubling beyond these. Past the second, softness is plain, and outweighs the queue."""
_PER_EXTRA_WIDTH = 12
_SPARE_WIDTH = 0.07
"""In heights, as are the lengths below."""
_PER_STEP_OFF_GROUND = 50
_SHOE = 0.03
_PER_SEAT_GAP = 15
_FACING_A_WALL = 1.5
_ARMS_LENGTH = 0.12
_STANDING_IN_ROAD = 0.8
_OTHER_SEASON = 2.5
_OTHER_POSE = 1.5
_OTHER_ACTIVITY = 2
_OTHER_HEADING = 1.5
_IMBALANCE = 0.5
"""For each person by whom women already outnumber men in the cast, or men women; up to three."""
_POSED = 30
_POSE_SHOWS = (0.06, 0.12)
"""A pose for the camera starts to show, and is plain, at these shares of the photo's height."""
_POSES = {"gesturing": 1.5, "action": 3.0}
_CARRIED = {"bicycle": 1.5, "dog": 0.5, "pram": 0.5, "umbrella": 2.5, "luggage": 1.5, "board": 4.0, "other": 1.0}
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


def misfit(roster: Roster, setting: Setting, company: list[Tags], partner: Tags | None) -> Array:
    """(N,): the sum of the costs. `company` is everybody else who was added, and `partner` whom they stand beside."""
    cost = _PER_DISTANCE * roster.distances + LAST_RESORT * roster.silhouettes
    cost += _standing_out(roster, setting) - _PER_AFFINITY * affinity(roster, setting.light, setting.context)
    if not setting.monochrome:
        cost += LAST_RESORT * roster["monochrome"]
    cost += _DRESS * _dress_cost(roster, setting) + _light_cost(roster, setting) + _view_cost(roster, setting)
    return cost + _action_cost(roster, setting) + _room_cost(roster, setting) + _company_cost(roster, company, partner)


def _standing_out(roster: Roster, setting: Setting) -> Array:
    """For catching the eye, which makes a viewer look closely."""
    colours = roster.vectors("colours", 22)[:, list(_STANDING_OUT)]
    # Ratings favour even mere silhouettes, but nobody asks for those.
    plain = np.abs(colours - _DIMMEST) @ list(_STANDING_OUT.values())
    cost = np.nan_to_num(plain, nan=_USUAL_COLOURS) + roster.lookup("facing", _FACING)
    if not setting.spot.seat:
        cost += _PER_WIDTH * roster.widths / roster.heights + _MID_STRIDE * (roster["pose"] == "walking")
    return np.interp(setting.share, _NOTICED, (0, 1)) * cost


def _dress_cost(roster: Roster, setting: Setting) -> Array:
    costs = {"winter": _COAT_IN_SUN * setting.sun * (1 - setting.grounds["snow"])}
    for ground, share in setting.grounds.items():
        for clothing, cost in _CLOTHES[ground].items():
            costs[clothing] = costs.get(clothing, 0) + share * cost
    activities = {"everyday": _OUT_OF_KIT if len(setting.activities) > 1 else 0}
    carried = roster.lookup("carries", _CARRIED) * (1 + 3 * setting.grounds["floor"])
    return roster.lookup("clothing", costs) + roster.lookup("activity", activities) + carried


def _light_cost(roster: Roster, setting: Setting) -> Array:
    indoors = setting.grounds["floor"]
    of_kind = {
        "sun": _SUNLIT_IN_SHADE * (1 - setting.sun) + indoors,
        "soft": _SOFT_IN_SUN * setting.sun,
        "indoor": (1 + setting.sun) * (1 - indoors),
    }
    change = np.abs(setting.light - roster.vectors("surroundings", len(setting.light))).mean(1)
    return roster.lookup("light", of_kind) + _PER_LIGHT_CHANGE * np.nan_to_num(change, nan=_USUAL_CHANGE)


def _view_cost(roster: Roster, setting: Setting) -> Array:
    """For having been photographed from another height, or with too few pixels."""
    enlargement = setting.viewed_height * roster["stature"] / roster.heights
    cost = _PER_DEGREE * np.abs(setting.looking_down - roster.lookup("elevation", dict(_ELEVATIONS)))
    cost += _PER_BLUR * (enlargement * roster["edge_width"] - _UNNOTICED_BLUR).clip(0)
    doublings = np.log2(enlargement.clip(1e-3))
    for limit, per_doubling in _ENLARGEMENTS.items():
        cost += per_doubling * (doublings - math.log2(limit)).clip(0)
    return cost


def _action_cost(roster: Roster, setting: Setting) -> Array:
    """For doing something else than the spot asks for, or facing another way."""
    spot = setting.spot
    cost = roster.lookup("pose", _POSES) + _POSED * np.interp(setting.share, _POSE_SHOWS, (0, 1)) * roster["posed"]
    if spot.walking is not None:
        cost += _OTHER_POSE * ((roster["pose"] == "walking") != spot.walking)
    if spot.heading is not None:
        angle = math.radians(spot.heading)
        # Whoever is seen from the side can be flipped.
        along = {"front": math.sin(angle), "back": -math.sin(angle)} | dict.fromkeys(
            ("left", "right"), abs(math.cos(angle))
        )
        cost += _OTHER_HEADING * (1 - roster.lookup("facing", along))
    return cost


def _room_cost(roster: Roster, setting: Setting) -> Array:
    spot = setting.spot
    if spot.seat:
        seat_heights = roster["stature"] * (1 - np.nan_to_num(roster.vectors("seat", 2)[:, 1], nan=0))
        return _PER_SEAT_GAP * np.abs(seat_heights - (spot.box.y1 - spot.seat[1]) / spot.box.height)
    widths = roster["stature"] * roster.widths / roster.heights
    cost = _PER_EXTRA_WIDTH * (widths - spot.box.width / spot.box.height - _SPARE_WIDTH).clip(0)
    if spot.cover:
        return cost
    cost += _PER_STEP_OFF_GROUND * (roster["rear_foot"] + _SHOE - spot.ground_behind).clip(0)
    if spot.ground_behind < _ARMS_LENGTH and spot.heading is None:
        cost += _FACING_A_WALL * (roster["facing"] == "back")
    return cost + _STANDING_IN_ROAD * setting.grounds["road"] * (roster["pose"] == "standing")


def _company_cost(roster: Roster, company: list[Tags], partner: Tags | None) -> Array:
    worn = {tags.clothing for tags in company}
    clashing = {other: _OTHER_SEASON for one, other in (("summer", "winter"), ("winter", "summer")) if one in worn}
    surplus = np.clip(sum({"woman": 1, "man": -1}.get(tags.presents, 0) for tags in company), -3, 3)
    cost = roster.lookup("clothing", dict(clashing))
    cost += _IMBALANCE * roster.lookup("presents", {"woman": surplus, "man": -surplus})
    if partner:
        cost += _OTHER_POSE * (roster["pose"] != partner.pose) + _OTHER_ACTIVITY * (
            roster["activity"] != partner.activity
        )
    return cost
