"""Draws a photo's analysis over it."""

import math

import cv2
import numpy as np

from compositor.analysis.camera import camera
from compositor.analysis.ground_map import GroundMap
from compositor.analysis.prediction import trait
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light, shade
from compositor.core.geometry import Array, resize
from compositor.where.room import TIGHT, room

_GROUND = (0, 220, 90)
_ROAD = (255, 200, 0)
_OBSTACLE = (255, 40, 60)
_SHADE = (20, 40, 255)
_SEAT = (255, 0, 255)
_HORIZON = (0, 200, 255)
_ADULT = (255, 255, 255)
_SUN = (255, 235, 60)
_DIAL = 30
"""The radius of the sun's dial, in pixels."""


def overlay(scene: Scene, ground_map: GroundMap) -> Array:
    """(H, W, 3) uint8: the view, tinted green for ground, amber for roads, red for obstacles, blue for shade and
    magenta for seats; with the horizon, adults at a few depths, and a dial for the sun.
    """
    picture = scene.view.astype(np.float32)
    layers = [
        (ground_map.ground - ground_map.road, _GROUND),
        (ground_map.road, _ROAD),
        (0.5 * ground_map.solid, _OBSTACLE),
        (shade(scene), _SHADE),
        (trait(scene, "seat") > 0.5, _SEAT),
    ]
    for strength, colour in layers:
        picture += 0.4 * resize(strength.astype(np.float32), scene.size)[..., None] * (np.array(colour) - picture)
    drawn = picture.clip(0, 255).astype(np.uint8)
    horizon = round(ground_map.plane.horizon)
    cv2.line(drawn, (0, horizon), (scene.size[0], horizon), _HORIZON, 2)
    _draw_adults(drawn, scene, ground_map)
    _draw_sun(drawn, scene)
    return drawn


def heatmap(ground_map: GroundMap) -> Array:
    """RGBA on the ground map's grid: the ground and roads of `overlay`, to lay over the photo."""
    road = (ground_map.road / np.maximum(ground_map.ground, 0.01)).clip(0, 1)[..., None]
    return np.dstack([(1 - road) * _GROUND + road * _ROAD, 130 * ground_map.ground]).astype(np.uint8)


def _draw_adults(picture: Array, scene: Scene, ground_map: GroundMap) -> None:
    """Four boxes where there is room, from far to near, leaning as people there would."""
    free = room(ground_map, TIGHT)
    x, y = ground_map.centres
    for rows, across in zip(np.array_split(np.flatnonzero(free.any(1)), 4), (0.5, 0.2, 0.8, 0.4), strict=True):
        if len(rows):
            row = rows[len(rows) // 2]
            foot = float(np.quantile(x[0, free[row]], across, method="nearest")), float(y[row, 0])
            lean = camera(scene).lean_at(foot, scene.size)
            half = TIGHT.aspect / 2
            corners = np.array([(-half, 0), (half, 0), (lean + half, -1), (lean - half, -1)])
            cv2.polylines(
                picture, [np.rint(foot + corners * ground_map.heights[row, 0]).astype(np.int32)], True, _ADULT, 2
            )


def _draw_sun(picture: Array, scene: Scene) -> None:
    """The ground as seen from above, in the top right corner: the sun, and the shadow of a post in the middle."""
    light = main_light(scene)
    if not light.is_sunny:
        return
    middle = np.array([scene.size[0] - _DIAL - 10, _DIAL + 10])
    away = np.array([math.cos(math.radians(light.direction)), math.sin(math.radians(light.direction))])

    def at(distance: float) -> list[int]:
        return np.rint(middle + distance * _DIAL * away).astype(int).tolist()

    cv2.circle(picture, at(0), _DIAL, (200, 200, 200), -1, cv2.LINE_AA)
    cv2.line(picture, at(0), at(min(light.length / 2, 1)), (0, 0, 0), 4, cv2.LINE_AA)
    cv2.circle(picture, at(-1), 9, _SUN, -1, cv2.LINE_AA)
