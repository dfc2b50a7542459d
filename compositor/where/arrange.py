"""Arranges N people on free ground: spread in depth and across it, some alone and some in pairs.

Every weight and threshold here was set by eye.
"""

from dataclasses import replace

import numpy as np

from compositor.analysis.ground_map import GroundMap, map_ground
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces_without
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.spots import Sampling, Spot
from compositor.where.layout import UNCONSTRAINED, Constraints, Layout
from compositor.where.room import AMPLE, TIGHT, Clearance, covered, crowds, firm_ground, ground_behind, room

Rooms = dict[Clearance, Array]
PROMINENT = 0.2
"""The first person is at least this share of the photo's height, wherever the ground allows."""
_PAIRED = 0.3
_HEIGHT_SPREAD = 0.03
_LEAST_GROUND = 0.01
_PORTRAIT = 1 / 3
"""The share of a photo that its own people may cover."""
_EFFORT = 36
"""How many people, over all attempts, are tried before settling for fewer than were asked for."""
_PAIR_SPACING = 0.48
"""The most that a pair stand apart, in heights."""
_LIKED_HEIGHT = 0.3
"""As a share of the photo's height."""

# What counts against a spot, beside noise of scale _NOISE.
_NOISE = 1.3
_DOUBTFUL_GROUND = 12
_ROAD = 3.5
_ROUGH = 4.5
_FRAME_SIDE = 2
_OFF_SIZE = 1.6
_HIDING_SUBJECT = 4
_SAME_PLACE = 2
_SAME_DEPTH = 2.5


def place_on_ground(scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED) -> Layout:
    ground_map = map_ground(scene, constraints.erased)
    ground_map = replace(ground_map, plane=constraints.plane or ground_map.plane)
    permitted = constraints.permitted(size_of(ground_map.ground))
    random = sampling.random(0)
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
    spots = _fullest(ground_map, permitted, constraints, count, random)
    if not permitted.all():
        return Layout(spots, "there is no more room where you let people stand.")
    if spots or constraints.people:
        return Layout(spots, "the rest of the ground is taken or too near.")
    return Layout(spots, "the ground is too near, too far or too cluttered for a whole person.")


def _fullest(
    ground_map: GroundMap, permitted: Array, constraints: Constraints, count: int, random: np.random.Generator
) -> list[Spot]:
    """The arrangement with the most people, of several attempts."""
    rooms = {kind: room(ground_map, kind) & permitted for kind in (AMPLE, TIGHT)}
    scores = _spot_scores(ground_map, count)
    for box in constraints.people:
        rooms, scores = _take(ground_map, rooms, scores, box)
    spots: list[Spot] = []
    for attempt in range(_EFFORT // max(count, 1)):
        # One person in the best spot can block the rest, so later attempts start from any spot.
        spots = max(spots, _arrange(ground_map, rooms, scores, count, random, choosy=attempt < 3), key=len)
        if len(spots) in {0, count}:
            break
    return spots


def _arrange(
    ground_map: GroundMap, rooms: Rooms, scores: Array, count: int, random: np.random.Generator, choosy: bool
) -> list[Spot]:
    """Places people one at a time. If `choosy`, each gets ample clearance while there is any, and a good score."""
    x, y = ground_map.centres
    heights = ground_map.heights
    spots: list[Spot] = []
    while len(spots) < count and rooms[TIGHT].any():
        wanted = rooms[TIGHT]
        beside = None
        if not spots:
            tallest = np.where(wanted, heights, 0).max()
            wanted = wanted & (heights >= min(PROMINENT * ground_map.size[1], 0.9 * tallest))
        elif spots[-1].beside is None and random.random() < _PAIRED:
            last = spots[-1].box
            abreast = np.abs(y - last.y1) < 0.025 * last.height + 2
            next_to = abreast & (np.abs(x - last.centre[0]) < _PAIR_SPACING * last.height)
            if (rooms[AMPLE] & next_to).any():
                wanted = next_to
                beside = len(spots) - 1
        clearance = AMPLE if choosy and (rooms[AMPLE] & wanted).any() else TIGHT
        # Coarse noise, so that a copy of the photo at another size or quality gets the same arrangement.
        noise = resize(random.gumbel(size=(12, 16)), size_of(scores)) * (_NOISE if choosy else 3 * _NOISE)
        best = np.where(rooms[clearance] & wanted, scores + noise, -np.inf).argmax()
        row, column = np.unravel_index(best, noise.shape)
        height = float(heights[row, 0] * np.clip(random.normal(1, _HEIGHT_SPREAD), 0.94, 1.04))
        box = Box.standing((float(x[0, column]), float(y[row, 0])), clearance.aspect * height, height)
        spots.append(Spot(box, beside, ground_behind(ground_map, box)))
        rooms, scores = _take(ground_map, rooms, scores, box)
    return spots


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
    liked = ground_map.size[1] * _LIKED_HEIGHT * min((3 / max(count, 1)) ** 0.3, 1)
    scores = _DOUBTFUL_GROUND * np.log(firm_ground(ground_map, TIGHT) + 1e-6)
    scores -= _ROAD * ground_map.road + _ROUGH * ground_map.rough + _FRAME_SIDE * sideways**6
    scores -= _OFF_SIZE * np.log(np.maximum(ground_map.heights, 1) / liked) ** 2
    for subject in sorted([*ground_map.people, *ground_map.things], key=lambda box: -box.area)[:3]:
        scores -= _HIDING_SUBJECT * covered(ground_map, subject)
    return scores
