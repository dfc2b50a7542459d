"""Places many people, or small ones: groups are drawn from a density on the ground, and kept where there is room.

Every weight and threshold here was set by eye.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, size_of
from compositor.core.spots import Spot
from compositor.where.floor_plan import FloorPlan
from compositor.where.groups import LARGEST, form_groups
from compositor.where.layout import Constraints
from compositor.where.paths import Paths, find_paths
from compositor.where.room import ASPECT, TIGHT, areas, ground_behind, overlaps, room, shortest

CROWDED = TIGHT._replace(margin=0, behind=0.02, hidden=0.6)
_OFF_PATH = 0.012
"""The density on a lawn or road, as a share of that on a path."""
_THINNING = 2.5
"""The density halves at this many times the median distance of the ground in the picture."""
_TALL = 0.4
"""Few people are taller than this share of the photo, since they would hide the rest."""
_AT_ENTRANCE = 5
"""How many times denser the crowd is right at a door."""
_FORECOURT = 4
"""How many metres that gathering reaches."""
_DRAW_OF_ENTRANCE = 12
"""Within about this many metres, people walk to and from a door."""
_WALKING = (0.35, 0.85)
"""The share of groups that walk: on a lawn or at a door, and on a narrow path."""
_WANDER = (6, 45)
"""The standard deviation of headings about the path's, in degrees: on a narrow path, and in the open."""
_STATURE = 0.035
_MOST_STATURE = 0.07
"""The standard deviation of heights, and the most that one differs."""
_TOEHOLD = 1.2
"""How many of the view's pixels of free ground feet have before and behind them, since a cell may end in a drop."""
_TRIES = 4
"""How many groups are drawn, at each spacing, for each person who is still to be placed."""


class _Spacing(NamedTuple):
    apart: float
    """The least distance between strangers, in metres."""
    overlap: float
    """The most IoU of their boxes."""


_SPACINGS = (_Spacing(1.5, 0.2), _Spacing(1, 0.35), _Spacing(0.75, 0.5), _Spacing(0.6, 0.7))
"""The crowd closes up only when there is no other way to place everybody."""


class _Group(NamedTuple):
    """For the M members of one group."""

    boxes: Array
    """(M, 4), in the view's pixels."""
    places: Array
    """(M, 2), as `FloorPlan.position`."""
    headings: Array
    walking: bool


class CrowdGround:
    """A scene's ground, ready for crowds. Grids are (rows, columns), over the cells of its `GroundMap`."""

    def __init__(self, scene: Scene, constraints: Constraints) -> None:
        self.scene = scene
        self.ground_map = constraints.ground_map(scene)
        self.permitted = constraints.permitted(size_of(self.ground_map.ground))
        self.plan = FloorPlan.of(scene, self.ground_map)
        self.x, self.y, self.heights = np.broadcast_arrays(*self.ground_map.centres, self.ground_map.heights)
        cell = self.ground_map.to_view
        self.areas: Array = cell.sx * cell.sy * self.plan.pixel_area(self.y, self.heights)
        """The square metres of ground in each cell."""

    @cached_property
    def free(self) -> Array:
        """Where there is room to stand, and the user allows it."""
        return room(self.ground_map, CROWDED, shortest(self.scene)) & self.permitted

    @cached_property
    def paths(self) -> Paths:
        return find_paths(self.scene, self.ground_map)

    def within(self, painted: Array) -> Array:
        """The free part of what the user painted. If none of it seems to be ground, they know better."""
        if (self.free & painted).any():
            return self.free & painted
        return room(_all_ground(self.ground_map), CROWDED, shortest(self.scene)) & self.permitted & painted

    def natural_density(self, free: Array) -> Array:
        """The relative number of people for each square metre: most on paths and at doors, and fewer far away."""
        if not free.any():
            return np.zeros(free.shape)
        places = self.plan.position(self.x, self.y, self.heights)
        distances = np.linalg.norm(places, axis=-1)
        density = np.maximum(self.paths.walkable**3, _OFF_PATH) * free
        density /= 1 + (distances / (_THINNING * np.median(distances[free]))) ** 3
        density /= 1 + (self.heights / (_TALL * self.scene.size[1])) ** 6
        return density * (1 + (_AT_ENTRANCE - 1) * _within(self._to_entrance(places), _FORECOURT))

    def fill(self, density: Array, count: int, taken: tuple[Box, ...], random: np.random.Generator) -> list[Spot]:
        """Up to `count` spots, in proportion to a grid of densities, and clear of real people and the `taken` boxes."""
        if not density.any():
            return []
        boxes = np.array([*taken, *self.ground_map.people]).reshape(-1, 4)
        places = self._places(boxes)
        spots: list[Spot] = []
        for spacing in _SPACINGS:
            for group in self._draw(density, _TRIES * (count - len(spots)) + 100, random):
                if len(spots) == count:
                    return spots
                if len(spots) + len(group.boxes) <= count and _is_clear(group, boxes, places, spacing):
                    spots += self._spots(group, len(spots), random)
                    boxes = np.vstack([boxes, group.boxes])
                    places = np.vstack([places, group.places])
        return spots

    def cells(self, feet: Array) -> tuple[Array, Array]:
        """The row and column of the cell nearest to each of (..., 2) points of the view."""
        cell = self.ground_map.to_view
        rows = (feet[..., 1] // cell.sy).astype(int).clip(0, len(self.x) - 1)
        return rows, (feet[..., 0] // cell.sx).astype(int).clip(0, self.x.shape[1] - 1)

    def _draw(self, density: Array, count: int, random: np.random.Generator) -> list[_Group]:
        """Random groups, less any that has a member where the density is 0."""
        weights = (density * self.areas).ravel()
        drawn = np.unravel_index(random.choice(weights.size, count, p=weights / weights.sum()), density.shape)
        cell = self.ground_map.to_view
        x = self.x[drawn] + random.uniform(-0.5, 0.5, count) * cell.sx
        y = self.y[drawn] + random.uniform(-0.5, 0.5, count) * cell.sy
        heights = self._heights(np.column_stack([x, y]))
        middles = self.plan.position(x, y, heights)
        headings, walking = self._movement(drawn, middles, random)
        groups = form_groups(headings, walking, random)
        feet = self.plan.step(x[:, None], y[:, None], heights[:, None], *np.moveaxis(groups.offsets, -1, 0))
        heights = self._heights(feet)
        fits = heights >= shortest(self.scene)
        for reach in (-_TOEHOLD, _TOEHOLD):
            fits &= density[self.cells(feet + np.array([0, reach]))] > 0
        fits |= np.arange(LARGEST) >= groups.sizes[:, None]
        half = np.stack([ASPECT * heights / 2, np.zeros_like(heights)], -1)
        boxes = np.concatenate([feet - half, feet + half], -1)
        boxes[..., 1] -= heights
        places = middles[:, None] + groups.offsets
        return [
            _Group(boxes[index, :size], places[index, :size], groups.headings[index, :size], bool(walking[index]))
            for index, size in enumerate(groups.sizes)
            if fits[index].all()
        ]

    def _movement(self, cells: tuple[Array, ...], places: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """For N groups in these cells: their (N,) headings, and whether each walks."""
        count = len(places)
        confidence = self.paths.confidence[cells]
        headings = self.paths.direction[cells] + random.normal(0, np.interp(confidence, (0, 1), _WANDER[::-1]))
        to_entrance = self._to_entrance(places)
        drawn_in = random.random(count) < _within(to_entrance, _DRAW_OF_ENTRANCE)
        headings = np.where(drawn_in, np.degrees(np.arctan2(to_entrance[:, 1], to_entrance[:, 0])), headings)
        thoroughfare = (1 - self.ground_map.rough[cells].clip(0, 0.3) / 0.3) * (1 - _within(to_entrance, _FORECOURT))
        chance = np.interp(thoroughfare * (1 + confidence) / 2, (0, 1), _WALKING)
        return headings + 180 * random.integers(2, size=count), random.random(count) < chance

    def _to_entrance(self, places: Array) -> Array:
        """From (..., 2) places to the (..., 2) metres that lead to the nearest entrance; infinite if there is none."""
        if not self.paths.entrances:
            return np.full(places.shape, np.inf)
        feet = np.array(self.paths.entrances)
        ways = self.plan.position(feet[:, 0], feet[:, 1], self._heights(feet)) - places[..., None, :]
        nearest = np.square(ways).sum(-1).argmin(-1)
        return np.take_along_axis(ways, nearest[..., None, None], -2)[..., 0, :]

    def _heights(self, feet: Array) -> Array:
        """An adult's height at each of (..., 2) points of the view."""
        cells = self.cells(feet)
        rises = np.broadcast_to(self.ground_map.foot_bases, self.y.shape)[cells] - self.y[cells]
        # A level's rise is in proportion to its rows below the horizon.
        below = feet[..., 1] - self.plan.horizon
        shares = np.divide(below, self.y[cells] - self.plan.horizon, out=np.ones_like(below), where=rises != 0)
        return self.ground_map.plane.height_at(feet[..., 1], feet[..., 1] + rises * shares.clip(0.5, 2))

    def _places(self, boxes: Array) -> Array:
        """From (N, 4) people's boxes to their (N, 2) places on the ground."""
        feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])
        return self.plan.position(feet[:, 0], feet[:, 1], self._heights(feet))

    def _spots(self, group: _Group, first: int, random: np.random.Generator) -> list[Spot]:
        """A group's spots, which will start at this index."""
        spots = []
        for member, (corners, heading) in enumerate(zip(group.boxes.tolist(), group.headings.tolist(), strict=True)):
            foot = Box(*corners).foot
            stature = 1 + min(max(random.normal(0, _STATURE), -_MOST_STATURE), _MOST_STATURE)
            height = max(stature * self.ground_map.adult_at(foot), shortest(self.scene))
            box = Box.standing(foot, ASPECT * height, height)
            beside = first + member - 1 if member else None
            spots.append(Spot(box, beside, ground_behind(self.ground_map, box), heading, group.walking))
        return spots


def _is_clear(group: _Group, boxes: Array, places: Array, spacing: _Spacing) -> bool:
    """Whether a group keeps its distance from the people with these (N, 4) boxes and (N, 2) places."""
    if (np.square(group.places[:, None] - places).sum(-1) < spacing.apart**2).any():
        return False
    shared = overlaps(group.boxes, boxes)
    either = areas(group.boxes)[:, None] + areas(boxes) - shared
    return not (shared > spacing.overlap * either).any()


def _within(ways: Array, metres: float) -> Array:
    """From (..., 2) offsets to (...): 1 at no distance, and falling off as a Gaussian of this width."""
    return np.exp(-np.square(ways).sum(-1) / metres**2)


def _all_ground(ground_map: GroundMap) -> GroundMap:
    """The map, as if the photo showed nothing but ground and its own people."""
    return replace(ground_map, ground=np.ones_like(ground_map.ground), bases=np.zeros_like(ground_map.bases), things=[])
