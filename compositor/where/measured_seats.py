"""Seats in a depth pass: level tops at a seat's height above the floor in front of them.

That takes in benches, chairs, sofas, steps and low walls. Points are in metres: right, up from the main ground, and
nearer. Every size here was set by eye.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from compositor.analysis.depth import positions
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Point

_HEIGHTS = (0.27, 0.6)
"""The range of a seat's height above the sitter's feet."""
_REACH = 0.95
"""How far around a seat its shape is read."""
_FLUSH = 0.04
_BACKREST = (0.24, 0.6)
"""The heights above the seat, clear of armrests, at which a backrest is looked for."""
_TREAD = 0.25
"""What rises behind a seat is a flight of steps if it recedes by this much on the way to those heights."""
_SET_BACK = 0.2
"""How far behind the front edge somebody sits."""
_FEET = 0.3
"""How far before it their feet are."""
_ELBOW = 0.27
"""How far the seat must be free to each side."""
_GRID = 0.25
_FEWEST_PIXELS = 7
"""For each metre. Farther away, the pass is too coarse to show a seat."""
_MOST_TRIED = 500


class Seat(NamedTuple):
    rest: Array
    """(3,): the point that the sitter rests on."""
    feet: Array
    """(3,)"""
    heading: float
    has_back: bool
    length: float
    """How far its top runs from side to side, of the 2 × _REACH that were looked at."""
    is_clear: bool
    """Whether it is level, of a seat's height, and has room for the body and legs."""


class Surfaces:
    """The points of a scene's depth pass."""

    def __init__(self, scene: Scene, focal: float) -> None:
        """`focal` is in the view's pixels."""
        found = positions(scene)
        assert found is not None, "The scene has a depth pass."
        self._view = found * np.array([1, 1, -1], np.float32)
        points = self._view.reshape(-1, 3)
        self._points = points[np.hypot(points[:, 0], points[:, 2]) < focal / _FEWEST_PIXELS]
        self._tree = KDTree(self._points, balanced_tree=False, compact_nodes=False)

    def point_at(self, point: Point) -> Array:
        """(3,): what a point of the view shows. NaN for the sky."""
        rows, columns = self._view.shape[:2]
        return self._view[min(max(int(point[1]), 0), rows - 1), min(max(int(point[0]), 0), columns - 1)]

    def seats(self, random: np.random.Generator) -> list[Seat]:
        """The clear seats, in random order. They lie close together, and may overlap."""
        seats = map(self._seat_on, random.permutation(self._raised_tops())[:_MOST_TRIED])
        return [seat for seat in seats if seat and seat.is_clear]

    def seats_near(self, point: Array) -> list[Seat]:
        """The seats, clear or not, whose top is at a (3,) point or within a backrest's height of it."""
        tops = self._raised_tops()
        seats = map(self._seat_on, [point, *tops[np.linalg.norm(tops - point, axis=1) < _BACKREST[1]]])
        return [seat for seat in seats if seat]

    def _seat_on(self, top: Array) -> Seat | None:
        """The seat that a (3,) point is the top of. None if nothing near it is lower."""
        around = self._points[self._tree.query_ball_point(top, _REACH)] - top
        ups = around[:, 1]
        plan = around[:, ::2]
        if not (ups < -2 * _FLUSH).any():
            return None
        level = np.abs(ups) < _FLUSH
        behind = (ups > _BACKREST[0]) & (ups < _BACKREST[1]) & (np.hypot(*plan.T) < 0.75)
        has_back = behind.sum() > 0.02 * len(ups)
        if has_back:
            forward = _normal(plan[behind], -plan[behind].mean(0))
        else:
            face = (ups < -_FLUSH) & (ups > ups.min() + _FLUSH)
            forward = _normal(plan[face if face.sum() > 2 else level], plan[ups < ups.min() / 2].mean(0))
        ahead = plan @ forward
        aside = plan @ (-forward[1], forward[0])
        in_line = np.abs(aside) < _ELBOW
        if has_back and (rising := in_line & (ups > _FLUSH) & (ups < _BACKREST[0])).any():
            has_back = ahead[rising].max() - ahead[behind].max() < _TREAD
        edge = ahead[level & in_line].max(initial=0)
        drop = -ups[ahead > edge - _SET_BACK].min(initial=0)
        in_the_way = in_line & (ups > 3 * _FLUSH) & (ahead > edge - _SET_BACK) & (ahead < edge + _FEET)
        in_the_way |= in_line & (ups > -drop / 3) & (ahead > edge + 0.1) & (ahead < edge + _FEET)
        sides = aside[level & (np.abs(ahead - edge) < 2 * _SET_BACK)]
        is_wide = min(sides.max(initial=0), -sides.min(initial=0)) > 0.7 * _ELBOW
        direction = np.array([forward[0], 0, forward[1]])
        return Seat(
            rest=top + (edge - _SET_BACK) * direction,
            feet=top + (edge + _FEET) * direction - (0, drop, 0),
            heading=math.degrees(math.atan2(forward[1], forward[0])) % 360,
            has_back=bool(has_back),
            length=float(np.ptp(sides)) if sides.size else 0,
            is_clear=bool(_HEIGHTS[0] < drop < _HEIGHTS[1] and is_wide and edge < 0.5 and not in_the_way.any()),
        )

    def _raised_tops(self) -> Array:
        """(N, 3): of each square of the floor plan, the highest point that is at a seat's height above one nearby."""
        if not len(self._points):
            return self._points
        columns, rows = ((self._points[:, ::2] - self._points[:, ::2].min(0)) // _GRID).astype(int).T
        ups = self._points[:, 1]
        lowest = np.full((rows.max() + 1, columns.max() + 1), np.inf, np.float32)
        np.minimum.at(lowest, (rows, columns), ups)
        above = ups - cv2.erode(lowest, np.ones((5, 5)))[rows, columns]
        highest = np.full_like(lowest, -np.inf)
        at_body = above < _HEIGHTS[1] + _BACKREST[1]
        np.maximum.at(highest, (rows[at_body], columns[at_body]), ups[at_body])
        tops = np.flatnonzero((ups == highest[rows, columns]) & (above > _HEIGHTS[0]) & (above < _HEIGHTS[1]))
        return self._points[tops[np.unique(rows[tops] * lowest.shape[1] + columns[tops], return_index=True)[1]]]


def _normal(plan: Array, side: Array) -> Array:
    """(2,): the unit vector across the line that (N, 2) points lie along, on the side that `side` points to."""
    centred = plan - plan.mean(0) if len(plan) else plan
    normal = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    return normal if normal @ side >= 0 else -normal
