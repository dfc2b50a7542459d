"""Which foot points have ground under them and free space above."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box

ASPECT = 0.38
"""A standing person's width over their height."""
SHORTEST = 0.06
"""The least height of one of a few people in an ordinary view, as a fraction of the photo's."""
FEWEST_PIXELS = 12
"""The least height of anybody, in the photo's pixels."""
_IN_VIEW = (0, 0.08)
_IN_VIEW_EXACT = (0.5, 0.5)
"""From what share of their height up a person must be in view, and how much of that may be hidden. By eye."""
_BRINK = 0.012
"""The most that the ground's distance may differ from that around it, as a share. A stair's tread is within this."""


class Clearance(NamedTuple):
    """How much room a person is given. Lengths are in their own height."""

    sure: float
    """The least probability of ground under the feet."""
    stance: float
    """How far that ground must reach to each side."""
    behind: float
    """How far it must reach up the picture."""
    aspect: float
    """The width of the box that is kept free."""
    margin: float
    """The least distance between the body and the frame."""
    hidden: float
    """The share that one person may hide of another who is well behind them."""


AMPLE = Clearance(sure=0.75, stance=0.17, behind=0.05, aspect=ASPECT, margin=0.07, hidden=0.1)
TIGHT = Clearance(sure=0.6, stance=0.1, behind=0.035, aspect=0.3, margin=0.04, hidden=0.35)


def shortest(scene: Scene) -> float:
    """`FEWEST_PIXELS`, in the view's pixels."""
    return FEWEST_PIXELS / scene.to_photo.sy


@lru_cache(4)
def firm_ground(ground_map: GroundMap, clearance: Clearance) -> Array:
    """For each cell, the least ground probability under a pair of feet placed there."""
    firm = np.zeros_like(ground_map.ground)
    for row, tall, cells in _levels(ground_map, ground_map.ground > 0):
        across, back, front = (round(share * tall) for share in (clearance.stance, clearance.behind, 0.015))
        band = ground_map.ground[max(row - back, 0) : row + front + 1].min(0, keepdims=True)
        firm[row, cells] = cv2.erode(band, np.ones((1, 2 * across + 1)))[0, cells]
    return firm


def ground_behind(ground_map: GroundMap, box: Box) -> float:
    """From 0 to 1: how far the ground reaches up behind someone in this box of the view, in their heights."""
    rows = ground_map.to_view.inverse.box(box).crop(ground_map.ground).min(1)[::-1]
    return float(np.cumprod(rows > TIGHT.sure).sum() / len(rows))


@lru_cache(4)
def room(ground_map: GroundMap, clearance: Clearance, least: float | None = None) -> Array:
    """(rows, columns) bool: where an adult can stand on ground, wholly in the frame, and behind nothing.

    They are more than `least` pixels tall; by default, SHORTEST. A depth pass hides people where it should, so with one
    only their upper half must be mostly in view.
    """
    x, y = ground_map.centres
    heights = ground_map.heights
    width, height = ground_map.size
    margin = clearance.margin * heights
    free = (firm_ground(ground_map, clearance) > clearance.sure) & (heights > (least or SHORTEST * height))
    free &= np.minimum(x, width - x) > clearance.aspect * heights / 2 + margin + 2
    if ground_map.exact:
        free &= ~_on_a_brink(ground_map)
    free &= (y - heights > margin) & (height - y > margin / 2 + 2)
    foot_bases = np.broadcast_to(ground_map.foot_bases + 0.02 * heights, free.shape)
    lowest, most_hidden = _IN_VIEW_EXACT if ground_map.exact else _IN_VIEW
    for row, tall, cells in _levels(ground_map, free.copy()):
        body = ground_map.bases[max(int(row - tall), 0) : max(row - int(lowest * tall), 1)]
        nearer = (body > foot_bases[row, cells].max()).mean(0, keepdims=True)
        free[row, cells] = cv2.dilate(nearer, np.ones((1, round(clearance.aspect * tall) | 1)))[0, cells] < most_hidden
    for person in ground_map.people:
        free &= (y >= person.y1) | (covered(ground_map, person) == 0)
        free &= ~crowds(ground_map, person, clearance)
    for thing in [] if ground_map.exact else ground_map.things:
        # The box of a bus or a bed takes in much free ground, so those are left to the map of obstacles.
        if thing.width < 1.3 * ground_map.plane.height_at(thing.y1):
            free &= (y > thing.y1) | (covered(ground_map, thing, clearance.aspect) < 0.05)
    return free


def covered(ground_map: GroundMap, box: Box, aspect: float = ASPECT) -> Array:
    """For each cell, the overlap of `box` with an adult standing there, as a share of the smaller of the two."""
    x, y = ground_map.centres
    heights = ground_map.heights
    wide = np.minimum(x + aspect * heights / 2, box.x1) - np.maximum(x - aspect * heights / 2, box.x0)
    high = np.minimum(y, box.y1) - np.maximum(y - heights, box.y0)
    return wide.clip(0) * high.clip(0) / np.maximum(np.minimum(aspect * heights**2, box.area), 1)


def crowds(ground_map: GroundMap, person: Box, clearance: Clearance) -> Array:
    """For each cell, whether an adult there would stand in this person, or either would hide too much of the other."""
    well_apart = np.abs(ground_map.centres[1] - person.y1) > 0.06 * person.height
    return covered(ground_map, person, clearance.aspect) > np.where(well_apart, clearance.hidden, 0)


def areas(boxes: Array) -> Array:
    """(N,), for (N, 4) boxes."""
    return (boxes[:, 2:] - boxes[:, :2]).prod(-1)


def overlaps(boxes: Array, others: Array) -> Array:
    """(N, M): the area that each of (N, 4) boxes shares with each of (M, 4) others."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return sides.clip(0).prod(-1)


def _on_a_brink(ground_map: GroundMap) -> Array:
    """For each cell, whether the next one shows ground that is much nearer or farther, as at a terrace's edge."""
    nearness = (ground_map.foot_bases - ground_map.plane.horizon).astype(np.float32)
    # On any plane, a cell has the mean of its neighbours.
    return np.abs(cv2.blur(nearness, (3, 3)) - nearness) > _BRINK * nearness


def _levels(ground_map: GroundMap, wanted: Array) -> Iterator[tuple[int, float, Array]]:
    """Splits the wanted cells by row and level of ground: the row, an adult's height in cells, and which columns."""
    heights = ground_map.heights / ground_map.to_view.sy
    for row in np.flatnonzero(wanted.any(1)).tolist():
        if heights.shape[1] == 1:
            yield row, float(heights[row, 0]), wanted[row]
            continue
        rounded = heights[row].round()
        for level in np.unique(rounded[wanted[row]]):
            cells = wanted[row] & (rounded == level)
            yield row, float(heights[row, cells].max()), cells
