"""Finds the top edges of things that a person could stand behind: a bed, a counter, a hedge. In the view's pixels.

The depth map says roughly where something near ends and something far begins. The edge itself is then traced along
the photo's strongest change of colour. Thresholds were set by eye, on the tuning photos.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from compositor.analysis.depth import base_rows
from compositor.analysis.ground_map import GroundMap, plane
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, resize, size_of

_STEP = 0.2
"""The least change of log distance across an edge."""
_BLUR = 3
"""The depth map spreads an edge over this many cells to each side."""
_NARROWEST = 12
"""In cells."""
_BODY = 0.27
"""An edge that is narrower than this many heights of an adult hides nobody."""
_REACH = 16
"""How many pixels the true edge may lie from the depth map's."""
_DRIFT = 0.5
"""What lying that far off costs, beside a gain of 1 for the strongest edges."""
_BEND = 0.12
"""The cost of each row that the edge climbs between columns."""
_STRONG = 30
"""A step of this many levels in Lab is a plain edge."""


class Ledge(NamedTuple):
    """The top of one object. Each array has a value for each of its columns."""

    left: int
    rows: Array
    """The first row that shows the object."""
    clarity: Array
    """From 0 to 1: how plain the edge is."""
    bases: Array
    """The row at which the object would meet the ground under its edge."""


def ledges(scene: Scene, ground_map: GroundMap) -> list[Ledge]:
    """Every wide enough edge of an obstacle with something well behind it."""
    horizon = plane(scene).horizon
    bases = resize(base_rows(scene, plane(scene)), size_of(ground_map.ground))
    nearness = np.log(np.maximum(bases - horizon, 1))
    below = _shifted(nearness, _BLUR)
    steps = (below - _shifted(nearness, -_BLUR)) * _shifted(ground_map.solid, _BLUR)
    crests = (steps > _STEP) & (steps >= ndimage.maximum_filter1d(steps, 2 * _BLUR + 1, axis=0))
    labels, _ = ndimage.label(ndimage.binary_dilation(crests, np.ones((2, 1))), np.ones((3, 3)))
    cell = ground_map.to_view
    found = []
    strengths = None
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        adult = ground_map.plane.height_at(horizon + np.exp(below[rows, columns].min()))
        if columns.stop - columns.start < max(_NARROWEST, _BODY * adult / cell.sx):
            continue
        strengths = _edge_strengths(scene.view) if strengths is None else strengths
        cells = np.arange(columns.start, columns.stop)
        crest = rows.start + np.where(labels[rows, columns] == label, steps[rows, columns], 0).argmax(0)
        xs = np.arange(round(columns.start * cell.sx), round(columns.stop * cell.sx))
        guess, near = (np.interp(xs, (cells + 0.5) * cell.sx, part) for part in (crest + 0.5, below[crest, cells]))
        traced = _traced(strengths[:, xs], guess * cell.sy)
        found.append(Ledge(int(xs[0]), traced, strengths[traced, xs], horizon + np.exp(near)))
    return found


def _shifted(grid: Array, rows: int) -> Array:
    """For each cell, the value this many rows below it."""
    return grid[(np.arange(len(grid)) + rows).clip(0, len(grid) - 1)]


def _edge_strengths(view: Array) -> Array:
    """(H, W) from 0 to 1: how much the colour changes from the rows above each pixel to its own and those below."""
    lab = cv2.cvtColor(view, cv2.COLOR_RGB2Lab).astype(np.float32)
    kernel = np.array([-0.4, -0.6, 0.6, 0.4], np.float32)
    change = cv2.sepFilter2D(lab, -1, np.array([0.25, 0.5, 0.25], np.float32), kernel)
    return np.tanh(np.sqrt(cv2.transform(change**2, np.array([[1, 4, 4]]))) / _STRONG)


def _traced(strengths: Array, guess: Array) -> Array:
    """(W,): the rows of the smooth path across (H, W) strengths that gains most, near each column's `guess`."""
    top = max(int(guess.min()) - _REACH, 0)
    band = strengths[top : int(guess.max()) + _REACH]
    offsets = np.arange(len(band))
    gains = (band - _DRIFT * ((top + offsets[:, None] - guess) / _REACH) ** 2).T
    bends = _BEND * np.abs(offsets[:, None] - offsets)
    totals = [gains[0]]
    for column in gains[1:]:
        totals.append(column + (totals[-1] - bends).max(1))
    path = [totals[-1].argmax()]
    for total in totals[-2::-1]:
        path.append((total - bends[path[-1]]).argmax())
    return top + np.array(path[::-1])
