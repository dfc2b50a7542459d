"""Outlines what stands in front of ground, whatever it is: a bush, a pillar, a counter. The detector knows none.

The depth map says where such things are, and SAM draws their edges. Thresholds were set by eye, on the tuning photos.
"""

import cv2
import numpy as np

from compositor.analysis.ground_map import GroundMap, map_ground
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, resize, size_of
from compositor.core.masks import stability

_PROMPTS = 14
_BESIDE = 0.3
"""How far from the visible ground someone may stand, in their heights."""
_IN_FRONT = 0.06
"""How far below their feet a thing must stand, likewise."""
_SMALLEST_PERSON = 0.08
"""As a share of the photo's height."""
_TRIED = 5
"""No point is tried within this many cells of an earlier one."""
_LEAST_STABILITY = 0.8
_LEAST_SCORE = 0.6
_LEAST_SOLID = 0.7
"""The share of an outline that the map of the ground must take for an obstacle."""
_DEEPEST = 0.45
"""The most that an outline's parts may differ in log distance. More is a wall, or several things."""


def obstacle_outlines(scene: Scene, known: list[Array]) -> list[Array]:
    """(H, W) bool masks over the view, besides those `known`. SAM must have looked at the view."""
    ground_map = map_ground(scene)
    grid = size_of(ground_map.ground)
    left = _in_the_way(ground_map).astype(np.uint8)
    for mask in known:
        left[resize(mask.astype(np.uint8), grid) > 0] = 0
    found = []
    for _ in range(_PROMPTS):
        inward = cv2.distanceTransform(np.pad(left, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        _, most, _, cell = cv2.minMaxLoc(inward)
        if most < 1.5:
            break
        cv2.circle(left, cell, max(_TRIED, round(most)), 0, -1)
        point = ground_map.to_view.point((cell[0] + 0.5, cell[1] + 0.5))
        logits, scores = (values[0] for values in scene.networks.sam.propose(None, np.array([[point]])))
        sure = [one for one, score in zip(logits, scores, strict=True) if score >= _LEAST_SCORE]
        if things := [one for one in sure if _is_one_thing(one, ground_map)]:
            largest = max(things, key=lambda one: (one > 0).sum())
            found.append(resize(largest, scene.size) > 0)
            left[resize(largest, grid) > 0] = 0
    return found


def _in_the_way(ground_map: GroundMap) -> Array:
    """(rows, columns) bool: the cells that would hide part of someone who stands on the ground, or just beside it."""
    cell = ground_map.to_view
    hiding = np.zeros(ground_map.ground.shape, bool)
    for row, (y, height) in enumerate(zip(ground_map.centres[1][:, 0], ground_map.heights[:, 0], strict=True)):
        if height > _SMALLEST_PERSON * ground_map.size[1]:
            across = np.ones((1, round(2 * _BESIDE * height / cell.sx) | 1))
            near_ground = cv2.dilate(ground_map.ground[row : row + 1], across) > 0.6
            body = slice(max(round((y - height) / cell.sy), 0), row + 1)
            hiding[body] |= near_ground & (ground_map.bases[body] > y + _IN_FRONT * height)
    return hiding & ground_map.solid


def _is_one_thing(logits: Array, ground_map: GroundMap) -> bool:
    inside = resize(logits, size_of(ground_map.ground)) > 0
    if stability(logits) < _LEAST_STABILITY or not inside.any() or ground_map.solid[inside].mean() < _LEAST_SOLID:
        return False
    below_horizon = np.maximum(ground_map.bases[inside & ground_map.solid] - ground_map.plane.horizon, 1)
    far, near = np.log(np.percentile(below_horizon, [15, 85]))
    return bool(near - far <= _DEEPEST)
