"""Where people walk, which way the paths run, and the entrances that they lead to.

Every threshold here was set by eye.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from compositor.analysis.doors import doors
from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Point, resize, size_of
from compositor.where.floor_plan import FloorPlan

_LAWN = 0.3
"""`GroundMap.rough` on short grass."""
_EDGE = 0.06
"""The least change from one cell to the next that counts as the edge of a path."""
_MOST_EDGES = 400
_NEAR = 1.5
"""In metres. Edges that are nearer than this count alike, and the others less with their distance."""
_REACH = 8
"""In metres. An edge that is this far away halves the confidence."""
_LONGEST_EDGE = 2
"""The most metres that one cell of an edge may count for, since distant cells are the least certain."""
_STRIDE = 3
"""Directions are worked out for every so many cells each way, and interpolated."""
_DOOR_HEIGHTS = (0.7, 4)
"""The range of a door's height, in adults'. A glazed entrance may be two storeys tall."""
_THRESHOLD = 0.5
"""How far below a door, in its heights, the ground may start."""


@dataclass(frozen=True)
class Paths:
    """Each array is (rows, columns), over the cells of a `GroundMap`."""

    walkable: Array
    """From 0 to 1: pavement, floor or path, as against lawn, road and whatever is not ground."""
    direction: Array
    """The line along which the path runs, from 0 to 180 degrees as `Spot.heading`. Add 180 for the other way."""
    confidence: Array
    """Near 1 between parallel edges, and near 0 in the middle of a square or where paths cross."""
    entrances: list[Point]
    """For each door, the point of the view on the ground in front of it."""


def find_paths(scene: Scene, ground_map: GroundMap) -> Paths:
    """The paths on a scene's ground. It runs no network, and takes a few hundredths of a second."""
    return scene.in_memory("paths", lambda: _found(scene, ground_map), given=ground_map)


def _found(scene: Scene, ground_map: GroundMap) -> Paths:
    paved = 1 - np.minimum(ground_map.rough / _LAWN, 1)
    walkable = ground_map.ground * paved * (1 - ground_map.road)
    plan = FloorPlan.of(scene, ground_map)
    direction, confidence = _directions(ground_map, plan, [walkable, ground_map.ground * paved])
    return Paths(walkable, direction, confidence, _entrances(scene, ground_map))


def _directions(ground_map: GroundMap, plan: FloorPlan, regions: list[Array]) -> tuple[Array, Array]:
    """`Paths.direction` and `Paths.confidence`: the mean direction of the regions' edges, weighted by nearness."""
    x, y, heights = np.broadcast_arrays(*ground_map.centres, ground_map.heights)
    strength, across, down = _edges(regions)
    # The outline of something that stands in front of the ground is no edge of the ground.
    nearest = cv2.dilate(ground_map.bases.astype(np.float32), np.ones((9, 9)))
    in_front = nearest > ground_map.foot_bases + 0.15 * heights + 2 * ground_map.to_view.sy
    on_ground = (cv2.dilate(ground_map.ground, np.ones((3, 3))) > 0.5) & (heights > 0)
    edges = np.flatnonzero((strength > _EDGE) & on_ground & ~in_front)
    if not edges.size:
        return np.full_like(ground_map.ground, 90), np.zeros_like(ground_map.ground)
    edges = edges[:: len(edges) // _MOST_EDGES + 1]
    edge_x, edge_y, edge_height = x.flat[edges], y.flat[edges], heights.flat[edges]
    angles = np.radians(plan.heading(edge_x, edge_y, across.flat[edges], down.flat[edges]))
    metre = plan.step(edge_x, edge_y, edge_height, np.cos(angles), np.sin(angles)) - np.column_stack([edge_x, edge_y])
    lengths = np.minimum(ground_map.to_view.sx / np.linalg.norm(metre, axis=1), _LONGEST_EDGE)

    coarse = (max(x.shape[1] // _STRIDE, 1), max(len(x) // _STRIDE, 1))
    places = plan.position(*(resize(np.array(values), coarse) for values in (x, y, heights))).astype(np.float32)
    edge_places = plan.position(edge_x, edge_y, edge_height).astype(np.float32)
    squares = np.square(places[..., :1] - edge_places[:, 0]) + np.square(places[..., 1:] - edge_places[:, 1])
    softened = squares + _NEAR**2
    # Doubled angles, so that opposite directions agree. The last column adds up the weights.
    votes = np.column_stack([np.cos(2 * angles), np.sin(2 * angles), np.ones_like(angles)])
    votes *= (strength.flat[edges] * lengths)[:, None]
    sums = 1 / (softened * np.sqrt(softened)) @ votes.astype(np.float32)
    mean = sums[..., :2] / sums[..., 2:]
    mean = resize(mean / (1 + squares.min(-1, keepdims=True) / _REACH**2), size_of(x))
    return np.degrees(np.arctan2(mean[..., 1], mean[..., 0])) / 2 % 180, np.linalg.norm(mean, axis=-1)


def _edges(regions: list[Array]) -> tuple[Array, Array, Array]:
    """For each cell: the regions' steepest change, and the x and y of a unit vector along their edge there."""
    stack = np.dstack(regions).astype(np.float32)
    gx, gy = (cv2.Sobel(stack, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.GaussianBlur(product.sum(-1), (0, 0), 2.5) for product in (gx * gx, gx * gy, gy * gy))
    normal = np.arctan2(2 * xy, xx - yy) / 2
    return np.hypot(gx, gy).max(-1), -np.sin(normal), np.cos(normal)


def _entrances(scene: Scene, ground_map: GroundMap) -> list[Point]:
    """The nearest ground below each door that is of a door's size there."""
    x, y, heights = np.broadcast_arrays(*ground_map.centres, ground_map.heights)
    found = []
    for door in doors(scene):
        below = (np.abs(x - door.centre[0]) < door.width / 2) & (np.abs(y - door.y1) < _THRESHOLD * door.height)
        below &= ground_map.ground > 0.6
        if below.any():
            nearest = np.where(below, np.hypot(x - door.centre[0], 2 * (y - door.y1)), np.inf).argmin()
            if _DOOR_HEIGHTS[0] * heights.flat[nearest] < door.height < _DOOR_HEIGHTS[1] * heights.flat[nearest]:
                found.append((float(x.flat[nearest]), float(y.flat[nearest])))
    return found
