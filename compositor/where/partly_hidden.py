"""Spots where a person's feet do not show: behind something, or cut off by the bottom of the frame.

Lengths are in the person's heights. Thresholds were set by eye, on the tuning photos.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from compositor.analysis.depth import base_rows
from compositor.analysis.ground_map import GroundMap, plane
from compositor.analysis.ledges import Ledge, ledges
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.masks import Mask
from compositor.core.spots import Cover, Spot
from compositor.where.room import ASPECT

_HIDDEN = (0.1, 0.47)
"""The least and most of a person that may be hidden."""
_SMALLEST = 0.12
"""As a share of the photo's height. Farther off, the depth map cannot tell whether there is ground behind a thing."""
_HALF_WIDTH = 0.16
_CLEAR = 0.72
"""The least mean `Ledge.clarity` across the body."""
_JAGGED = 0.012
"""The most that the edge may stray from a straight line across the body."""
_STEEPEST = 0.17
"""A steeper edge runs away from the camera, as that of a counter along a wall does."""
_GAPS = (0.16, 0.24, 0.32)
"""How far behind the edge a person is tried, in log distance."""
_BEHIND_THEM = 0.1
"""What shows around the body must be this much farther away than they are, in log distance."""
_ACROSS = 6
"""Spots are tried every so many pixels."""
_MOST_OVERLAP = 0.3
"""The share of one person's box that another's may cover."""


class PartlyHidden:
    """A scene's spots of both kinds, each found when first asked for.

    `permitted` is (rows, columns) bool over the ground map, and `people` are the boxes of those who were added earlier.
    """

    def __init__(self, scene: Scene, ground_map: GroundMap, permitted: Array, people: Sequence[Box]) -> None:
        self._ground_map = ground_map
        self._permitted = permitted
        self._people = [*people, *ground_map.people]
        find = partial(behind_things, scene, ground_map)
        self._behind = cache(lambda: self._allowed(scene.in_memory("behind", find, given=ground_map)))
        self._cut = cache(lambda: self._allowed(cut_by_frame(ground_map)))

    def behind(self, placed: list[Spot], least_height: float) -> list[Spot]:
        """The spots behind something that are clear of those `placed`."""
        return [spot for spot in _clear(self._behind(), placed) if spot.box.height >= least_height]

    def cut(self, placed: list[Spot]) -> list[Spot]:
        """The spots cut by the frame that are clear of those `placed`."""
        return _clear(self._cut(), placed)

    def _allowed(self, spots: list[Spot]) -> list[Spot]:
        """Those in the painted zones, or below them, that are not painted over somebody nearer."""

        def allows(box: Box) -> bool:
            column, row = self._ground_map.to_view.inverse.point(box.foot)
            in_zone = self._permitted[min(int(row), len(self._permitted) - 1), int(column)]
            return in_zone and not any(box.overlap(other) and box.y1 < other.y1 for other in self._people)

        return [spot for spot in _clear(spots, [Spot(box) for box in self._people]) if allows(spot.box)]


def _clear(spots: list[Spot], others: list[Spot]) -> list[Spot]:
    return [
        spot
        for spot in spots
        if all(spot.box.overlap(other.box) <= _MOST_OVERLAP * min(spot.box.area, other.box.area) for other in others)
    ]


def behind_things(scene: Scene, ground_map: GroundMap) -> list[Spot]:
    """Spots behind obstacles whose top edge is plain, with free space between them and what lies beyond."""
    if scene.known.depth:
        # A depth pass hides people exactly, and `room` offers the places behind things.
        return []
    horizon = plane(scene).horizon
    bases = resize(base_rows(scene, plane(scene)), size_of(ground_map.ground))
    to_cells = ground_map.to_view.inverse
    spots = []
    for ledge in ledges(scene, ground_map):
        cover = None
        indices = np.arange(0, len(ledge.rows), _ACROSS)
        for gap in _GAPS:
            rows = horizon + (ledge.bases[indices] - horizon) * np.exp(-gap)
            heights = ground_map.plane.height_at(rows)
            for index, row, height in zip(indices.tolist(), rows.tolist(), heights.tolist(), strict=True):
                box = Box.standing((ledge.left + index, row), ASPECT * height, height)
                if not (_fits_frame(box, ground_map) and _hides_legs(ledge, index, box)):
                    continue
                edge = ledge.rows[index]
                body = Box(box.foot[0], box.y0, box.foot[0], edge - 14).padded(_HALF_WIDTH * height, 0)
                legs = body._replace(y0=edge + 8, y1=max(row + 0.02 * height, edge + 12))
                beyond = to_cells.box(body).crop(bases) < horizon + (row - horizon) * np.exp(-_BEHIND_THEM)
                is_free = beyond.mean() > 0.92 and beyond[-3:].mean() > 0.9
                if is_free and to_cells.box(legs).crop(ground_map.solid).mean() > 0.95:
                    cover = cover or _cover(ledge, ground_map, bases)
                    spots.append(Spot(box, walking=False, cover=cover))
    return [spot for spot in spots if spot.cover and spot.cover.base > spot.box.y1]


def cut_by_frame(ground_map: GroundMap) -> list[Spot]:
    """Spots just nearer than the frame shows the ground, where the ground runs on to its bottom."""
    width, bottom = ground_map.size
    rows = bottom * (1 + np.linspace(0.03, 0.6, 12))
    spots = []
    for row, height in zip(rows.tolist(), ground_map.plane.height_at(rows).tolist(), strict=True):
        if not _HIDDEN[0] * height < row - bottom < _HIDDEN[1] * height or height > row:
            continue
        for x in np.linspace(0, width, 17).tolist():
            box = Box.standing((x, row), ASPECT * height, height)
            body = ground_map.to_view.inverse.box(box.padded((_HALF_WIDTH - ASPECT / 2) * height, 0))
            is_free = _fits_frame(box, ground_map) and body.crop(ground_map.bases).max() < row
            if is_free and body.crop(ground_map.ground)[-2:].mean() > 0.7:
                spots.append(Spot(box))
    return spots


def _fits_frame(box: Box, ground_map: GroundMap) -> bool:
    width, height = ground_map.size
    return box.height > _SMALLEST * height and box.x0 > 0 and box.x1 < width and box.y0 > 0.03 * box.height


def _hides_legs(ledge: Ledge, index: int, box: Box) -> bool:
    """Whether the ledge is plain and smooth right across someone at this column of it, and hides the right share."""
    half = max(round(_HALF_WIDTH * box.height), 2)
    if not half <= index < len(ledge.rows) - half:
        return False
    across = slice(index - half, index + half + 1)
    rows = ledge.rows[across]
    hidden = (box.y1 - rows) / box.height
    if hidden.min() < _HIDDEN[0] or hidden.max() > _HIDDEN[1] or ledge.clarity[across].mean() < _CLEAR:
        return False
    if abs(rows[-1] - rows[0]) > _STEEPEST * len(rows):
        return False
    return bool(np.std(rows - np.linspace(rows[0], rows[-1], len(rows))) < _JAGGED * box.height + 0.5)


def _cover(ledge: Ledge, ground_map: GroundMap, bases: Array) -> Cover:
    """The object under a ledge: down to its lowest base row, and to each side as far as the depth map shows it."""
    base = float(np.percentile(ledge.bases, 25))
    rows = np.arange(ground_map.size[1])[:, None]
    top = np.interp(np.arange(ground_map.size[0]), ledge.left + np.arange(len(ledge.rows)), ledge.rows)
    mask = resize((ground_map.solid & (bases > base)).astype(np.float32), ground_map.size) > 0.5
    traced = slice(ledge.left, ledge.left + len(ledge.rows))
    mask[:, traced] |= rows < ledge.bases
    return Cover(Mask.of(mask & (rows >= top)), base)
