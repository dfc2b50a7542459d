"""Arranges a few people: in the middle distance, alone or in pairs, on open ground or behind something.

Bystanders are the 135 upright people in those photos of `train` whose captions name no person. Every weight and
threshold that cites neither them nor ratings was set by eye.
"""

from dataclasses import replace

import numpy as np

from compositor.analysis.chance import Chance
from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces_without
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.spots import Sampling, Spot
from compositor.where.blending import blending
from compositor.where.headings import with_headings
from compositor.where.layout import UNCONSTRAINED, Constraints, Layout
from compositor.where.partly_hidden import PartlyHidden
from compositor.where.room import AMPLE, TIGHT, Clearance, covered, crowds, firm_ground, ground_behind, room

Rooms = dict[Clearance, Array]
PROMINENT = 0.16
"""The first person is at least this share of the photo's height, wherever the ground allows."""
_PAIRED = 0.5
"""52% of bystanders have somebody abreast of them."""
_HEIGHT_SPREAD = 0.03
_SHORTEST = 0.94
"""Of an average adult."""
_LEAST_GROUND = 0.01
_PORTRAIT = 1 / 3
"""The share of a photo that its own people may cover."""
_EFFORT = 36
"""How many people, over all attempts, are tried before settling for fewer than were asked for."""
_PAIR_SPACING = (0.26, 0.4)
"""How far apart a pair stand, in heights: the quartiles for bystanders."""

# What counts against a spot, beside noise of scale _NOISE.
_NOISE = 1.3
_DOUBTFUL_GROUND = 12
_ROAD = 3.5
_ROUGH = 4.5
_FRAME_SIDE = 2
_TOO_NEAR = 14
"""For each unit of log height above PROMINENT. In blind ratings, nothing gives people away as much as their size."""
_TOO_FAR = 2.6
"""For each square of the log height below it."""
_HIDING_SUBJECT = 4
_SAME_PLACE = 2
_SAME_DEPTH = 2.5
_AMPLE = 2
"""What ample clearance counts for a spot."""


def place_on_ground(scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED) -> Layout:
    ground_map = constraints.ground_map(scene)
    permitted = constraints.permitted(size_of(ground_map.ground))
    random = Chance(scene, sampling.seed)
    if not constraints.allowed:
        if (ground_map.ground > AMPLE.sure).mean() < _LEAST_GROUND:
            return Layout([], "this photo shows no ground to stand on.")
        if surfaces_without(scene, constraints.erased)[..., PERSON].mean() > _PORTRAIT:
            return Layout([], "the people in this photo already fill it.")
    elif not (room(ground_map, TIGHT) & permitted).any():
        # The user painted where we see no room, and knows better.
        ground_map = replace(
            ground_map, ground=np.ones_like(ground_map.ground), bases=np.zeros_like(ground_map.bases), things=[]
        )
    spots = _fullest(scene, ground_map, constraints, count, random)
    if spots:
        spots = with_headings(spots, scene, ground_map, random)
    if not permitted.all():
        return Layout(spots, "there is no more room where you let people stand.")
    if spots or constraints.people:
        return Layout(spots, "the rest of the ground is taken or too near.")
    return Layout(spots, "the ground is too near, too far or too cluttered for a whole person.")


def _fullest(scene: Scene, ground_map: GroundMap, constraints: Constraints, count: int, random: Chance) -> list[Spot]:
    """The arrangement with the most people, of several attempts."""
    permitted = constraints.permitted(size_of(ground_map.ground))
    hidden = PartlyHidden(scene, ground_map, permitted, constraints.people)
    backdrop = scene.in_memory("blending", lambda: blending(scene, ground_map), given=ground_map)
    rooms = {kind: room(ground_map, kind) & permitted for kind in (AMPLE, TIGHT)}
    scores = _spot_scores(ground_map, count) + backdrop
    for box in constraints.people:
        rooms, scores = _take(ground_map, rooms, scores, box)
    spots: list[Spot] = []
    for attempt in range(_EFFORT // max(count, 1)):
        # One person in the best spot can block the rest, so later attempts start from any spot.
        spots = max(spots, _arrange(ground_map, rooms, scores, hidden, count, random, choosy=attempt < 3), key=len)
        if len(spots) in {0, count}:
            break
    return spots


def _arrange(
    ground_map: GroundMap, rooms: Rooms, scores: Array, hidden: PartlyHidden, count: int, random: Chance, choosy: bool
) -> list[Spot]:
    """Places people one at a time. If `choosy`, each gets ample clearance while there is any, and a good score."""
    spots: list[Spot] = []
    unpaired: Rooms | None = None
    while len(spots) < count:
        is_open = rooms[TIGHT].any()
        least = PROMINENT * ground_map.size[1] if is_open and not spots else 0
        if unpaired and random.uniform() < _PAIRED and (second := _abreast(ground_map, unpaired, spots, random)):
            spot = second
        elif is_open:
            spot = _in_the_open(ground_map, rooms, scores, random, choosy, is_first=not spots)
            if behind := hidden.behind(spots, least):
                hidden_spot = _smallish(behind, random)
                spot = _smallish([spot, hidden_spot], random) if spot.box.height >= _SHORTEST * least else hidden_spot
        elif others := hidden.behind(spots, least) or hidden.cut(spots):
            spot = _smallish(others, random)
        else:
            break
        unpaired = rooms if spot.beside is None and not spot.cover else None
        spots.append(spot)
        rooms, scores = _take(ground_map, rooms, scores, spot.box)
    return spots


def _smallish(spots: list[Spot], random: Chance) -> Spot:
    sizes = np.log([spot.box.height for spot in spots])
    return spots[np.argmax(_NOISE * random.gumbel(len(spots)) - _TOO_NEAR * sizes)]


def _in_the_open(
    ground_map: GroundMap, rooms: Rooms, scores: Array, random: Chance, choosy: bool, is_first: bool
) -> Spot:
    """A draw from the scores of the free cells."""
    wanted = rooms[TIGHT]
    if is_first:
        tallest = np.where(wanted, ground_map.heights, 0).max()
        wanted = wanted & (ground_map.heights >= min(PROMINENT * ground_map.size[1], 0.9 * tallest))
    ample = rooms[AMPLE] & wanted
    # Coarse noise, so that a copy of the photo at another size or quality gets the same arrangement.
    noise = resize(random.gumbel(12 * 16).reshape(12, 16), size_of(scores)) * (_NOISE if choosy else 3 * _NOISE)
    best = np.where(wanted, scores + noise + np.where(ample & choosy, _AMPLE, 0), -np.inf).argmax()
    return _spot_at(ground_map, int(best), AMPLE if ample.flat[best] else TIGHT, random)


def _abreast(ground_map: GroundMap, rooms: Rooms, spots: list[Spot], random: Chance) -> Spot | None:
    """A spot beside the last one, if `rooms`, which is what was free before that one, has any."""
    x, y = ground_map.centres
    last = spots[-1].box
    apart = np.abs(x - last.centre[0]) / last.height
    near, far = _PAIR_SPACING
    free = rooms[TIGHT] & (np.abs(y - last.y1) < 0.025 * last.height + 2) & (apart > near) & (apart < far)
    if not free.any():
        return None
    cells = np.flatnonzero(free)
    spot = _spot_at(ground_map, cells[int(random.uniform() * len(cells))], TIGHT, random)
    return replace(spot, beside=len(spots) - 1)


def _spot_at(ground_map: GroundMap, cell: int, clearance: Clearance, random: Chance) -> Spot:
    """Someone of about an adult's height, with their feet in the cell of this flat index.

    They are never taller than average: in blind rankings, a little too small beats a little too large.
    """
    x, y, heights = (float(grid.flat[cell]) for grid in np.broadcast_arrays(*ground_map.centres, ground_map.heights))
    height = heights * float(np.clip(0.97 + _HEIGHT_SPREAD * random.normal(1)[0], _SHORTEST, 1))
    box = Box.standing((x, y), clearance.aspect * height, height)
    return Spot(box, ground_behind=ground_behind(ground_map, box))


def _take(ground_map: GroundMap, rooms: Rooms, scores: Array, box: Box) -> tuple[Rooms, Array]:
    """The room that is left once someone stands in `box`, and the scores, lowered at their column and depth."""
    same_place = np.exp(-(((ground_map.centres[0] - box.centre[0]) / (0.15 * ground_map.size[0])) ** 2))
    same_depth = np.exp(-((np.log(np.maximum(ground_map.heights, 1) / box.height) / 0.2) ** 2))
    left = {kind: free & ~crowds(ground_map, box, kind) for kind, free in rooms.items()}
    return left, scores - _SAME_PLACE * same_place - _SAME_DEPTH * same_depth


def _spot_scores(ground_map: GroundMap, count: int) -> Array:
    """For each cell, how good a place it is for feet: 0 at best."""
    sideways = np.abs(2 * ground_map.centres[0] / ground_map.size[0] - 1)
    # A few large people can hide all the ground, so the more are wanted, the smaller they are liked.
    liked = ground_map.size[1] * PROMINENT * min((3 / max(count, 1)) ** 0.3, 1)
    scores = _DOUBTFUL_GROUND * np.log(firm_ground(ground_map, TIGHT) + 1e-6)
    scores -= _ROAD * ground_map.road + _ROUGH * ground_map.rough + _FRAME_SIDE * sideways**6
    size = np.log(np.maximum(ground_map.heights, 1) / liked)
    scores -= np.where(size > 0, _TOO_NEAR * size, _TOO_FAR * size**2)
    for subject in sorted([*ground_map.people, *ground_map.things], key=lambda box: -box.area)[:3]:
        scores -= _HIDING_SUBJECT * covered(ground_map, subject)
    return scores
