"""Draws a survey over its photo."""

import cv2
import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.core.geometry import Array, Box, resize
from compositor.where.room import ASPECT, TIGHT, room

_GROUND, _ROAD, _OBSTACLE = (0, 220, 90), (255, 200, 0), (255, 40, 60)
_HORIZON, _ADULT = (0, 200, 255), (255, 255, 255)


def overlay(view: Array, ground_map: GroundMap) -> Array:
    """Ground in green, roads in amber, obstacles in red, the horizon, and adult-sized boxes at a few depths."""
    picture = view.astype(np.float32)
    layers = [
        (ground_map.ground - ground_map.road, _GROUND),
        (ground_map.road, _ROAD),
        (0.6 * ground_map.solid, _OBSTACLE),
    ]
    for strength, colour in layers:
        picture += 0.45 * resize(strength.astype(np.float32), ground_map.size)[..., None] * (np.array(colour) - picture)
    drawn = picture.clip(0, 255).astype(np.uint8)
    cv2.line(
        drawn, (0, round(ground_map.plane.horizon)), (ground_map.size[0], round(ground_map.plane.horizon)), _HORIZON, 2
    )
    free, (x, y) = room(ground_map, TIGHT), ground_map.centres
    rows = np.flatnonzero(free.any(1))
    for part, across in zip(np.array_split(rows, 4), (0.5, 0.2, 0.8, 0.4), strict=True):
        if len(part):
            row = part[len(part) // 2]
            foot = np.quantile(x[0, free[row]], across, method="nearest"), y[row, 0]
            x0, y0, x1, y1 = map(
                round, Box.standing(foot, ASPECT * ground_map.heights[row, 0], ground_map.heights[row, 0])
            )
            cv2.rectangle(drawn, (x0, y0), (x1, y1), _ADULT, 1)
    return drawn


def heatmap(ground_map: GroundMap) -> Array:
    """RGBA on the survey's grid: the ground and roads of `overlay`, to lay over the photo."""
    road = (ground_map.road / np.maximum(ground_map.ground, 0.01)).clip(0, 1)[..., None]
    return np.dstack([(1 - road) * _GROUND + road * _ROAD, 130 * ground_map.ground]).astype(np.uint8)
