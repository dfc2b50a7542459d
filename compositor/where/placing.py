"""The default placer. It shares people out among painted areas, seats, and a crowd or a few arranged with care.

Every share and threshold here was set by eye.
"""

import math
from dataclasses import replace

import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.masks import Mask
from compositor.core.spots import Sampling, Spot
from compositor.where.arrange import place_on_ground
from compositor.where.crowd import CrowdGround
from compositor.where.layout import UNCONSTRAINED, Constraints, Layout
from compositor.where.room import SHORTEST
from compositor.where.seats import find_seats

FEW = 12
"""More people than this are a crowd."""
_SEATED = 0.25
"""The most of the people who sit, while there is room to stand."""
_MOST_SEATED = 20
"""Few people of a pool sit, so more than this would show copies side by side."""
_OCCUPIED = 0.6
"""The share of seats that they take, at most."""
_DISTANT = 1.5 * SHORTEST
"""In a distant view, nobody could be taller than this share of the photo."""
_LEAST_GROUND = 0.01
"""The share of a distant view that must be free ground."""
_BUSY = 5
"""A photo with this many people of its own has a crowd."""
_TRUE_TO_SCALE = 0.015
"""The most that a height differs from an average adult's, where the user gave the scale."""
_CROWD_STREAM = 7001
"""For `Sampling.random`."""


def place_people(scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED) -> Layout:
    """Up to `count` spots. Painted areas are filled first, up to their density, and the others keep out of them."""
    layout = _placed(scene, count, sampling, constraints)
    if not (scene.known.depth or scene.known.camera_height):
        return layout
    ground_map = constraints.ground_map(scene)
    return replace(layout, spots=[spot if spot.seat else _true_to_scale(spot, ground_map) for spot in layout.spots])


def wanted_in_areas(scene: Scene, constraints: Constraints) -> int:
    """How many more people the painted areas need, to reach their densities."""
    return sum(wanted for _, wanted in _needs(CrowdGround(scene, constraints), constraints))


def _true_to_scale(spot: Spot, ground_map: GroundMap) -> Spot:
    box = spot.box
    average = ground_map.adult_at(box.foot) / box.height
    scale = min(max(1, average * (1 - _TRUE_TO_SCALE)), average * (1 + _TRUE_TO_SCALE))
    return replace(spot, box=Box.standing(box.foot, scale * box.width, scale * box.height))


def _placed(scene: Scene, count: int, sampling: Sampling, constraints: Constraints) -> Layout:
    random = sampling.random(_CROWD_STREAM)
    if constraints.poses == {"sitting"}:
        seats = find_seats(scene, random, constraints, eager=True)
        found = "the other seats are taken or hidden" if seats else "no free seat is plain to see"
        return Layout(seats[:count], f"{found}. Use Sit to say where there is one.")
    if not constraints.areas:
        return _seated_and_standing(scene, count, sampling, constraints, random)

    ground = CrowdGround(scene, constraints)
    needs = _needs(ground, constraints)
    shares = _shared_out([wanted for _, wanted in needs], count)
    spots: list[Spot] = []
    for (free, _), share in zip(needs, shares, strict=True):
        spots = _joined(spots, ground.fill(free.astype(float), share, constraints.around(spots).people, random))
    if count == sum(shares):
        return Layout(spots, "there is no more room in the painted areas.")
    closed = Mask.of(~ground.permitted | (_painted(ground, constraints) >= 0))
    elsewhere = replace(constraints.around(spots), forbidden=closed, areas=())
    rest = _seated_and_standing(scene, count - sum(shares), sampling, elsewhere, random)
    return Layout(_joined(spots, rest.spots), "the painted areas are at their density, and there is no room elsewhere.")


def _seated_and_standing(
    scene: Scene, count: int, sampling: Sampling, constraints: Constraints, random: np.random.Generator
) -> Layout:
    may_sit = constraints.poses is None or "sitting" in constraints.poses
    sitters = min(count, constraints.sitters) if may_sit else 0
    most = min(int(_SEATED * count), _MOST_SEATED, sitters)
    seats = find_seats(scene, random, constraints) if most else []
    seated = seats[: min(most, math.ceil(_OCCUPIED * len(seats)))]
    standing = _standing(scene, count - len(seated), sampling, constraints.around(seated), random)
    spots = _joined(seated, standing.spots)
    if more := min(count - len(spots), sitters - len(seated)):
        spots += find_seats(scene, random, constraints.around(spots))[:more]
    return Layout(spots, standing.shortage)


def _standing(
    scene: Scene, count: int, sampling: Sampling, constraints: Constraints, random: np.random.Generator
) -> Layout:
    """A few people are arranged one by one, unless the view is distant. A crowd fills what is left in a busy photo."""
    ground = CrowdGround(scene, constraints)
    is_crowd = count + len(constraints.people) > FEW
    free = ground.within(ground.permitted) if constraints.allowed else ground.free
    is_open = free.mean() > _LEAST_GROUND or bool(constraints.allowed and free.any())
    is_distant = is_open and ground.heights[free].max() < _DISTANT * scene.size[1]
    layout = Layout([], "")
    if not (is_open and is_crowd) and not is_distant:
        layout = place_on_ground(scene, min(count, FEW), sampling, constraints)
        is_busy = len(ground.ground_map.people) >= _BUSY
        if len(layout.spots) == count or not (free.any() and (is_busy or is_crowd)):
            return layout
    taken = constraints.around(layout.spots).people
    crowd = ground.fill(ground.natural_density(free), count - len(layout.spots), taken, random)
    where = "on this ground" if ground.permitted.all() else "where you let people stand"
    return Layout(_joined(layout.spots, crowd), f"there is no more room {where}.")


def _painted(ground: CrowdGround, constraints: Constraints) -> Array:
    """(rows, columns): the index of the last area painted over each cell, or -1."""
    painted = np.full(ground.permitted.shape, -1)
    for index, area in enumerate(constraints.areas):
        painted[resize(area.mask.grid(), size_of(painted)) > 127] = index
    return painted


def _needs(ground: CrowdGround, constraints: Constraints) -> list[tuple[Array, int]]:
    """For each painted area: its free cells, and how many more people it needs. An empty one needs at least one."""
    painted = _painted(ground, constraints)
    feet = np.array([box.foot for box in (*constraints.people, *ground.ground_map.people)]).reshape(-1, 2)
    present = painted[ground.cells(feet)]
    needs = []
    for index, area in enumerate(constraints.areas):
        free = ground.within(painted == index)
        wanted = math.ceil(area.density * ground.areas[free].sum())
        needs.append((free, max(wanted - int((present == index).sum()), 0)))
    return needs


def _shared_out(wanted: list[int], count: int) -> list[int]:
    """`wanted`, scaled down if need be so that it adds up to no more than `count`."""
    ends = np.cumsum(wanted) * min(count / max(sum(wanted), 1), 1)
    return np.diff(ends.round().astype(int), prepend=0).tolist()


def _joined(first: list[Spot], second: list[Spot]) -> list[Spot]:
    """One list of spots, in which those of the second still name their own partners."""
    shifted = [spot if spot.beside is None else replace(spot, beside=spot.beside + len(first)) for spot in second]
    return [*first, *shifted]
