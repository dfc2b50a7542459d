"""Every place in a photo where an added person's feet may be, also behind objects and beyond the frame.

Everything is in the view's pixels. Each threshold was set by eye.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.core.document import ADULT, Occluder
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.dataset.recipe import Recipe
from compositor.where.room import TIGHT, firm_ground

BODY = 0.3
"""The width, in heights, of the box that stands for a person until someone is cast."""
_BESIDE = 0.12
"""How far beyond the side of the frame feet may be, as a share of its width."""
_BELOW = 0.8
"""How far below it, as a share of its height."""
_EDGE_CELLS = 4
"""The ground goes on beyond the frame where this many cells inside it are ground."""
_UNOUTLINED = 0.05
"""The most of a person's box that may be covered by nearer things that have no outline to hide them with."""
_ROAD_WEIGHT = 0.3
_SLIVER = 0.25
"""Of the photo's width."""
_OBJECT_DEPTH = (0.4, 2.5)
"""An object reaches as far back as it is wide, within these limits, in metres."""
_STATURES = 1.15
"""People's heights differ from the average adult's by up to this factor."""


@dataclass(frozen=True)
class Footholds:
    """Each array is (N,), for N places. The shares are estimates, for an adult's box."""

    x: Array
    y: Array
    height: Array
    occlusion: Array
    truncation: Array
    weight: Array
    """Sampling by this makes each doubling of size as likely as any other."""

    def covered(self, box: Box) -> Array:
        """The area that an adult's box at each place shares with this one."""
        half = BODY * self.height / 2
        wide = np.minimum(self.x + half, box.x1) - np.maximum(self.x - half, box.x0)
        high = np.minimum(self.y, box.y1) - np.maximum(self.y - self.height, box.y0)
        return wide.clip(0) * high.clip(0)

    def only(self, kept: Array) -> "Footholds":
        return Footholds(**{name: values[kept] for name, values in vars(self).items()})


def footholds(
    ground_map: GroundMap, occluders: list[Occluder], hidden_below: Array, labelled: list[Box], recipe: Recipe
) -> Footholds:
    """The places that may suit the recipe's size. `labelled` holds the boxes of the things that the user labelled."""
    firm = firm_ground(replace(ground_map, ground=_with_hidden_ground(ground_map, occluders)), TIGHT) > TIGHT.sure
    places = _on(ground_map, firm, recipe)
    area = BODY * places.height**2
    outlined = [Box.around(occluder.mask.grid()) for occluder in occluders]
    free = np.ones(len(area), bool)
    for box in [*ground_map.people, *ground_map.things, *labelled]:
        shared = places.covered(box)
        is_behind = places.y < box.y1
        # The box of a bus or a bed takes in much free ground, so those are left to the map of depths.
        is_compact = box.width < 1.3 * ground_map.plane.height_at(box.y1) or box in ground_map.people
        if is_compact and not any(box.iou(other) > 0.6 for other in outlined):
            free &= ~is_behind | (shared < _UNOUTLINED * area)
    for box in ground_map.people:
        shared = places.covered(box)
        free &= (shared == 0) | ~is_level_with(places.y, box)
        free &= (places.y < box.y1) | (shared <= recipe.overlap.high * box.area)
    places = places.only(free)

    grid = size_of(ground_map.ground)
    hidden = cv2.resize(hidden_below, grid, interpolation=cv2.INTER_NEAREST_EXACT)
    # The map of depths is coarse, and spreads an object beyond its outline.
    unoutlined = np.where(cv2.dilate(hidden, np.ones((7, 7))) > 0, 0, ground_map.bases)
    places = places.only(_share_behind(places, ground_map, unoutlined, slack=0.02) < _UNOUTLINED)
    if occluders:
        places = replace(places, occlusion=_share_behind(places, ground_map, hidden, slack=0))
        places = places.only(_is_surely_hidden(places, ground_map, hidden))
    rows, in_row = np.unique(places.y, return_inverse=True, return_counts=True)[1:]
    # Rows are equally likely, but for slivers of ground, which would get as many people as a whole square.
    share_of_row = 1 / np.maximum(in_row[rows], _SLIVER * grid[0])
    return replace(places, weight=places.weight * share_of_row / places.height)


def _is_surely_hidden(places: Footholds, ground_map: GroundMap, hidden: Array) -> Array:
    """An outline has one base, so the far end of a train would hide someone who is in front of it.

    Such a place shows in the map of depths, or in that the head would be hidden and the legs in sight.
    """
    inner = (cv2.erode(hidden, np.ones((5, 5))) > 0) & ground_map.solid
    confirmed = _share_behind(places, ground_map, np.where(inner, np.minimum(hidden, ground_map.bases), hidden), -0.03)
    head, legs = (_share_behind(places, ground_map, hidden, 0, part) for part in ((0.75, 1), (0, 0.25)))
    return (places.occlusion - confirmed < _UNOUTLINED) & (head - legs < _UNOUTLINED)


def is_level_with(row: Array | float, box: Box) -> Array:
    """Whether feet on this row are so near the depth of the person in the box that the two could touch."""
    return np.abs(np.subtract(row, box.y1)) < 0.04 * box.height


def _on(ground_map: GroundMap, firm: Array, recipe: Recipe) -> Footholds:
    """A place for each firm cell, and beyond the frame if the recipe allows truncation."""
    rows, columns = firm.shape
    beside = round(_BESIDE * columns) if recipe.truncation.high else 0
    below = round(_BELOW * rows) if recipe.truncation.high else 0
    margins = ((0, below), (beside, beside))
    extended = np.pad(firm, margins, "minimum", stat_length=_EDGE_CELLS)
    row, column = np.nonzero(extended)
    x = (column - beside + 0.5) * ground_map.to_view.sx
    y = (row + 0.5) * ground_map.to_view.sy
    height = ground_map.plane.height_at(y)
    road = np.pad(ground_map.road, margins, "edge")[row, column]
    places = Footholds(x, y, height, np.zeros_like(x), np.zeros_like(x), 1 - (1 - _ROAD_WEIGHT) * road)
    size = height / ground_map.size[1]
    places = places.only((size >= recipe.size.low) & (size <= recipe.size.high * _STATURES))
    truncation = 1 - places.covered(Box(0, 0, *ground_map.size)) / (BODY * places.height**2)
    return replace(places, truncation=truncation).only(truncation <= recipe.truncation.high + 1e-6)


def _with_hidden_ground(ground_map: GroundMap, occluders: list[Occluder]) -> Array:
    """The probability of ground in each cell. Behind an object, the ground is as it is to both sides of it."""
    ground = ground_map.ground.copy()
    if not occluders:
        return ground
    y = ground_map.centres[1]
    covered = np.zeros(ground.shape, bool)
    taken = np.zeros(ground.shape, bool)
    for occluder in occluders:
        cells = cv2.dilate(resize(occluder.mask.grid(), size_of(ground)), np.ones((5, 5))) > 0
        covered |= cells
        taken |= cells.any(0) & (y > _back_row(ground_map, occluder)) & (y <= occluder.base)
    # The map is unsure of the ground right beside an object.
    across = np.ones((1, 2 * _EDGE_CELLS + 1))
    nearby = cv2.dilate(np.where(covered, 0, ground), across)
    ground = np.where(cv2.dilate(covered.astype(np.uint8), across) > 0, nearby, ground)
    for row in np.flatnonzero(covered.any(1) & ~covered.all(1)):
        seen = np.flatnonzero(~covered[row])
        ground[row, covered[row]] = np.interp(np.flatnonzero(covered[row]), seen, nearby[row, seen])
    return np.where(taken, 0, ground)


def _back_row(ground_map: GroundMap, occluder: Occluder) -> float:
    """The row of the ground at the far side of an object, for a lens as long as the photo."""
    plane = ground_map.plane
    pixels_per_metre = max(float(plane.height_at(occluder.base)), 1) / ADULT
    distance = max(ground_map.size) / pixels_per_metre
    depth = float(np.clip(Box.around(occluder.mask.grid()).width / pixels_per_metre, *_OBJECT_DEPTH))
    return plane.horizon + (occluder.base - plane.horizon) * distance / (distance + depth)


def _share_behind(
    places: Footholds, ground_map: GroundMap, bases: Array, slack: float, part: tuple[float, float] = (0, 1)
) -> Array:
    """For each place, the share of an adult's box whose cells have a base that is `slack` heights below their feet.

    Only cells between the two heights of `part` count.
    """
    shares = np.zeros(len(places.x))
    to_view = ground_map.to_view
    columns = bases.shape[1]
    for y in np.unique(places.y[places.y < bases.max()]):
        here = np.flatnonzero(places.y == y)
        height = places.height[here[0]]
        top = max(round((y - part[1] * height) / to_view.sy), 0)
        bottom = max(int((y - part[0] * height) / to_view.sy), 0)
        nearer = (bases[top:bottom] > y + slack * height).sum(0)
        sums = np.concatenate([[0], nearer.cumsum()])
        sides = (places.x[here] + np.array([[-0.5], [0.5]]) * BODY * height) / to_view.sx
        left, right = np.interp(sides, np.arange(columns + 1), sums)
        shares[here] = (right - left) * to_view.sx * to_view.sy / (BODY * height**2)
    return shares
