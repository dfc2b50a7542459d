"""What hides a person: the objects that stand nearer, and whatever a depth pass shows in front of them."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from compositor.core.depth import PRECISION, Depth, inverse_distances
from compositor.core.document import Document, Person
from compositor.core.geometry import Array, Box, Size, Transform, size_of, warp
from compositor.core.masks import Mask
from compositor.render.canvas import overlap, shape_of

_HALF_THICKNESS = 0.25
"""In metres. What is less far in front of a person's middle, such as their own seat, does not hide them. By eye."""
_ABOVE_FLOOR = 0.06
"""Nor does what is less than about this many metres above their floor. By eye."""
_EDGE = 0.5
"""The sigma, in pixels of the pass, that softens its edges as the picture's own antialiasing does."""
_MASK_EDGE = 5
"""How many of its own cells a mask's soft edge may reach beyond it."""


def unhidden_part(document: Document, person: Person, window: Box, read: Callable[[str], Array]) -> Array | None:
    """(h, w) uint8 over a window: 0 where something nearer than the person is. None if there is nothing.

    `read` gives the depth pass by its stored name.
    """
    base = document.base_at(person.foot)
    hidden = None
    if depth := document.depth:
        hidden = _nearer_than(person, base, depth, read(depth.picture), window, document.size)
    for occluder in document.occluders:
        if occluder.base <= base:
            continue
        part = _bounds(occluder.mask, document.size).overlapping(window)
        if shared := overlap(window, part):
            hidden = np.zeros(shape_of(window), np.uint8) if hidden is None else hidden
            np.maximum(hidden[shared[0]], occluder.mask.within(part, document.size), out=hidden[shared[0]])
    return None if hidden is None else np.invert(hidden, out=hidden)


def _nearer_than(person: Person, base: float, depth: Depth, picture: Array, window: Box, size: Size) -> Array | None:
    """(h, w) uint8 over a window: 255 where the pass shows something in front of a person and above their floor.

    The person is taken for an upright sheet, and their floor for level. `base` is their base row.
    """
    to_pass = Transform.between(size, size_of(picture))
    part = to_pass.box(window).padded(2, 2).snapped(size_of(picture))
    rows = (np.arange(part.y0, part.y1, dtype=np.float32)[:, None] + 0.5) / len(picture)
    below_horizon = rows - depth.horizon
    foot = person.foot[1] / size[1] - depth.horizon
    at_feet = (base / size[1] - depth.horizon) / depth.reach
    if at_feet <= 0:
        return None

    # All three are one over a depth, for each row.
    sheet = at_feet * (1 - depth.tilt * below_horizon) / max(1 - depth.tilt * foot, 1e-3)
    front = sheet / np.maximum(1 - _HALF_THICKNESS * sheet, 1e-3)
    floor = at_feet * (1 + (below_horizon - foot) / max(foot, 1e-3))
    above_floor = floor * (1 + _ABOVE_FLOOR / depth.camera_height + PRECISION)
    seen = inverse_distances(part.crop(picture))
    if depth.rays:
        columns = (np.arange(part.x0, part.x1, dtype=np.float32) + 0.5) / to_pass.sx / size[1]
        seen *= depth.rays.stretch(columns, rows)
    nearer = seen > np.maximum(front, above_floor)
    if not nearer.any():
        return None
    soft = cv2.GaussianBlur(nearer.astype(np.uint8) * np.uint8(255), (3, 3), _EDGE)
    return warp(soft, to_pass.inverse.box(part), window, cv2.BORDER_REPLICATE, cv2.INTER_LINEAR)


@lru_cache(maxsize=256)
def _bounds(mask: Mask, size: Size) -> Box:
    """The whole pixels of a photo of this size that the mask touches."""
    to_photo = Transform.between((mask.width, mask.height), size)
    return to_photo.box(Box.around(mask.grid()).padded(_MASK_EDGE, _MASK_EDGE)).padded(3, 3).snapped(size)
