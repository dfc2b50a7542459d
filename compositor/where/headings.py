"""Decides which way each of a few people faces, and whether they walk. Every chance here was set by eye."""

import math
from dataclasses import replace

from compositor.analysis.chance import Chance
from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import grounds_around
from compositor.core.spots import Spot
from compositor.where.paths import Paths, find_paths

_AWAY = 270
_ON_A_PATH = 0.45
"""The least `Paths.confidence` at which people follow the path."""
_GOING_AWAY = 0.8
"""The chance that someone on a path that leads into the picture walks that way."""
_TO_A_DOOR = 4
"""People head for an entrance that is within this many of their heights, across the picture."""
_ROOM_TO_WALK = 0.2
"""The least `Spot.ground_behind` for walking away. With less, they have come to something, and look at it."""


def with_headings(spots: list[Spot], scene: Scene, ground_map: GroundMap, random: Chance) -> list[Spot]:
    """The spots with `heading` and `walking` set. The second of a pair does as the first."""
    paths = find_paths(scene, ground_map)
    headed: list[Spot] = []
    for spot in spots:
        if spot.beside is None:
            heading, walking = _doing(spot, scene, ground_map, paths, random)
        else:
            heading, walking = headed[spot.beside].heading, headed[spot.beside].walking
        headed.append(replace(spot, heading=heading, walking=walking))
    return headed


def _doing(
    spot: Spot, scene: Scene, ground_map: GroundMap, paths: Paths, random: Chance
) -> tuple[float | None, bool | None]:
    """A heading, and whether they walk: to a door, along a path, or to look at what the photo shows."""
    x, y = spot.box.foot
    if spot.cover or y > scene.size[1]:
        return None, spot.walking
    column, row = (int(value) for value in ground_map.to_view.inverse.point((x, y)))
    outdoors = grounds_around(scene, spot.box)["floor"] < 0.5
    can_walk = spot.ground_behind > _ROOM_TO_WALK
    for door_x, door_y in paths.entrances if outdoors else []:
        if door_y < y and abs(door_x - x) < _TO_A_DOOR * spot.box.height:
            return _towards(door_x - x, spot), can_walk or None
    if outdoors and paths.confidence[row, column] > _ON_A_PATH:
        direction = float(paths.direction[row, column])
        return direction + 180 if random.uniform() < _GOING_AWAY else direction, True
    return _towards(scene.size[0] / 2 - x, spot), None


def _towards(across: float, spot: Spot) -> float:
    """The heading to something that is this many pixels to the right, and a few steps farther from the camera."""
    return _AWAY + math.degrees(math.atan2(across, 3 * spot.box.height))
