"""Measures how much of each added person is out of sight, from their outlines in the view's pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.document import Document, Person
from compositor.core.geometry import Array, Box, Transform, size_of, warp


class Body(NamedTuple):
    """A person's whole outline, which may reach beyond the frame, and what is left of it."""

    row: float
    """Of their feet. Larger is nearer."""
    box: Box
    """The whole pixels around the outline."""
    whole: Array
    """(h, w) bool over `box`, as are the three below."""
    in_frame: Array
    unoccluded: Array
    """In the frame, and behind none of the photo's objects."""
    visible: Array
    """Behind no added person either."""

    def behind(self, other: "Body") -> "Body":
        """With the part hidden that `other` covers."""
        shared = self.box.overlapping(other.box)
        if not shared.area:
            return self
        visible = self.visible.copy()
        _part(visible, self.box, shared)[_part(other.whole, other.box, shared)] = False
        return self._replace(visible=visible)

    @property
    def shares(self) -> dict[str, float]:
        """Of the whole outline: the part beyond the frame, behind objects, behind added people, and in sight."""
        whole, in_frame, unoccluded, visible = (int(np.count_nonzero(mask)) for mask in self[2:])
        parts = {
            "truncation": whole - in_frame,
            "occlusion": in_frame - unoccluded,
            "overlap": unoccluded - visible,
            "visible": visible,
        }
        return {name: round(part / max(whole, 1), 3) for name, part in parts.items()}


def body_of(person: Person, cutout: Array, document: Document, hidden_below: Array) -> Body:
    """`person` is in the pixels of the document, and `hidden_below` is as `occluders.hidden_below` gives it."""
    view = size_of(hidden_below)
    to_view = Transform.between(document.size, view)
    x0, y0, x1, y1 = to_view.box(document.box_of(person))
    box = Box(math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1))
    lean = document.camera.lean_at(person.foot, document.size) if document.camera else 0
    alpha = np.ascontiguousarray(cutout[:, ::-1, 3] if person.flip else cutout[..., 3])
    whole = warp(alpha, to_view.box(person.box), box, how=cv2.INTER_LINEAR, lean=lean) > 127
    row = to_view.point(person.foot)[1]
    window = box.snapped(view)
    in_frame = np.zeros_like(whole)
    unoccluded = np.zeros_like(whole)
    if window.area:
        inside = _part(whole, box, window)
        _part(in_frame, box, window)[:] = inside
        _part(unoccluded, box, window)[:] = inside & (window.crop(hidden_below) <= row)
    return Body(row, box, whole, in_frame, unoccluded, unoccluded)


def joined(bodies: list[Body], newcomer: Body) -> list[Body]:
    """The bodies with one more at the end, each hidden by those who are nearer."""
    others = []
    for body in bodies:
        if body.row > newcomer.row:
            newcomer = newcomer.behind(body)
            others.append(body)
        else:
            others.append(body.behind(newcomer))
    return [*others, newcomer]


def _part(mask: Array, box: Box, part: Box) -> Array:
    """A view of the pixels in `part`, of a mask that spans `box`."""
    return Transform(1, 1, -box.x0, -box.y0).box(part).crop(mask)
