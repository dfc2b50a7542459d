"""Arranges N people on free ground: spread in depth and across it, some alone and some in pairs."""

from dataclasses import replace

import numpy as np

from compositor.analysis.ground_map import Survey, survey
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.spots import Draw, Spot
from compositor.where.layout import NOTHING, Given, Layout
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


def place_on_ground(scene: Scene, count: int, draw: Draw, given: Given = NOTHING) -> Layout:
    land, random = survey(scene), draw.random(0)
    land, permitted = replace(land, plane=given.plane or land.plane), given.permitted(size_of(land.ground))
    if not given.allowed:
        if (land.ground > AMPLE.sure).mean() < _LEAST_GROUND:
            return Layout([], "this photo shows no ground to stand on.")
        if surfaces(scene)[..., PERSON].mean() > _PORTRAIT:
            return Layout([], "the people in this photo already fill it.")
    elif not (room(land, TIGHT) & permitted).any():
        # The user painted where we see no room, and knows better.
        land = replace(land, ground=np.ones_like(land.ground), solid=np.zeros_like(land.solid), things=[])
    spots = _fullest(land, permitted, given, count, random)
    if len(spots) < count:
        # Furniture that touches in the picture runs together, and seems to shut off the floor beside it.
        spots = max(spots, _fullest(replace(land, overhang=0.2), permitted, given, count, random), key=len)
    if not permitted.all():
        return Layout(spots, "there is no more room where you let people stand.")
    if spots or given.people:
        return Layout(spots, "the rest of the ground is taken or too near.")
    return Layout(spots, "the ground is too near, too far or too cluttered for a whole person.")


def _fullest(land: Survey, permitted: Array, given: Given, count: int, random: np.random.Generator) -> list[Spot]:
    rooms, appeal = {kind: room(land, kind) & permitted for kind in (AMPLE, TIGHT)}, _appeal(land, count)
    for box in given.people:
        rooms, appeal = _take(land, rooms, appeal, box)
    spots: list[Spot] = []
    for attempt in range(_EFFORT // max(count, 1)):
        # One person in the best spot can block the rest, so later attempts start from any spot.
        spots = max(spots, _arrange(land, rooms, appeal, count, random, choosy=attempt < 3), key=len)
        if len(spots) in {0, count}:
            break
    return spots


def _arrange(
    land: Survey, rooms: Rooms, appeal: Array, count: int, random: np.random.Generator, choosy: bool
) -> list[Spot]:
    """One at a time, each with the most clearance that is left anywhere."""
    (x, y), heights = land.centres, land.heights
    spots: list[Spot] = []
    while len(spots) < count and rooms[TIGHT].any():
        wanted, beside = rooms[TIGHT], None
        if not spots:
            tallest = np.where(wanted, heights, 0).max()
            wanted = wanted & (heights >= min(PROMINENT * land.size[1], 0.9 * tallest))
        elif spots[-1].beside is None and random.random() < _PAIRED:
            last = spots[-1].box
            next_to = (np.abs(x - last.centre[0]) < 0.48 * last.height) & (
                np.abs(y - last.y1) < 0.025 * last.height + 2
            )
            if (rooms[AMPLE] & next_to).any():
                wanted, beside = next_to, len(spots) - 1
        clearance = AMPLE if choosy and (rooms[AMPLE] & wanted).any() else TIGHT
        # Coarse noise, so that a copy of the photo at another size or quality gets the same arrangement.
        luck = resize(random.gumbel(size=(12, 16)), size_of(appeal)) * (1.3 if choosy else 4)
        row, column = np.unravel_index(np.where(rooms[clearance] & wanted, appeal + luck, -np.inf).argmax(), luck.shape)
        height = float(heights[row, 0] * np.clip(random.normal(1, _HEIGHT_SPREAD), 0.94, 1.04))
        box = Box.standing((float(x[0, column]), float(y[row, 0])), clearance.aspect * height, height)
        spots.append(Spot(box, beside, ground_behind(land, box)))
        rooms, appeal = _take(land, rooms, appeal, box)
    return spots


def _take(land: Survey, rooms: Rooms, appeal: Array, box: Box) -> tuple[Rooms, Array]:
    """What is left once someone stands in `box`."""
    same_place = np.exp(-(((land.centres[0] - box.centre[0]) / (0.15 * land.size[0])) ** 2))
    same_depth = np.exp(-((np.log(np.maximum(land.heights, 1) / box.height) / 0.2) ** 2))
    left = {kind: free & ~crowds(land, box, kind) for kind, free in rooms.items()}
    return left, appeal - 2 * same_place - 2.5 * same_depth


def _appeal(land: Survey, count: int) -> Array:
    """Sure ground, off the road, away from the frame's sides, at a good size, and not hiding the photo's subjects."""
    sideways = np.abs(2 * land.centres[0] / land.size[0] - 1)
    # A few large people can hide all the ground, so the more are wanted, the smaller they are liked.
    liked = land.size[1] * 0.3 * min((3 / max(count, 1)) ** 0.3, 1)
    appeal = 12 * np.log(firm_ground(land, TIGHT) + 1e-6) - 3.5 * land.road - 2 * sideways**6
    appeal -= 1.6 * np.log(np.maximum(land.heights, 1) / liked) ** 2
    for subject in sorted([*land.people, *land.things], key=lambda box: -box.area)[:3]:
        appeal -= 4 * covered(land, subject)
    return appeal
