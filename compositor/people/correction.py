"""A curator's corrections to a mask. Each changes it only where they pointed."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Point, Transform, resize, shrink, size_of, warp
from compositor.people.cut import MAX_SIDE, Cut, CutError
from compositor.people.foreground import cut_out
from compositor.people.matting import closed_form_matte
from compositor.people.refine import core_points

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

# Rules of thumb.
_SMALLEST_PART = 0.002
_LARGEST_PART = 0.6
"""A click changes a part between these shares of the mask's area."""
_CLEARANCE = 0.1
"""Points that hold the rest of the person lie at least this share of the window's height from the click."""


class Correction:
    """Works on a window of the photo. Points are in the photo's pixels."""

    def __init__(self, photo: Array, cut: Cut, window: Box) -> None:
        self.window = window
        self.pixels = shrink(window.crop(photo), MAX_SIDE)
        self.to_window = Transform.into(window, size_of(self.pixels))
        self.alpha = warp(cut.rgba[..., 3].copy(), self.to_window.box(cut.box), Box(0, 0, *size_of(self.pixels)))

    def brush(self, points: list[Point], radius: float, add: bool) -> None:
        """Add or remove a stroke through the points."""
        stroke = np.zeros_like(self.alpha)
        path = np.array([self.to_window.point(point) for point in [points[0], *points]], np.int32)
        cv2.polylines(stroke, [path], False, 255, max(round(2 * radius * self.to_window.sx), 1), cv2.LINE_AA)
        self.alpha = np.maximum(self.alpha, stroke) if add else np.minimum(self.alpha, 255 - stroke)

    def click(self, sam: "Sam", point: Point, add: bool) -> None:
        """Add or remove the smallest part that SAM proposes at a point. Raises `CutError` if there is none."""
        small = shrink(self.pixels, 1024)
        point = Transform.into(self.window, size_of(small)).point(point)
        mask = resize(self.alpha, size_of(small)) > 127
        spot = Box(*point, *point).padded(1, 1)
        changeable = ~mask if add else mask
        if not spot.crop(changeable).any():
            raise CutError(f"That point is already {'inside' if add else 'outside'} the cut-out.")
        sam.look_at(small)
        kept = [core for core in core_points(mask) if np.hypot(*np.subtract(core, point)) > _CLEARANCE * len(mask)]
        redrawn = sam.masks(None, np.array([*kept, point]), np.array([1] * len(kept) + [add])) > 0
        options = [*(redrawn if add else ~redrawn), *(sam.masks(None, np.array([point])) > 0)]
        regions = [_piece_at(option & changeable, spot) for option in options]
        regions = [region for region in regions if _SMALLEST_PART < region.sum() / mask.sum() < _LARGEST_PART]
        if not regions:
            raise CutError("No clear part was found at that point. Use the brush.")
        region = min(regions, key=np.count_nonzero)
        logits = cv2.GaussianBlur((mask ^ region).astype(np.float32) - 0.5, (0, 0), 1)
        near = (
            resize(cv2.dilate(np.where(region, np.uint8(255), np.uint8(0)), np.ones((7, 7))), size_of(self.alpha)) > 0
        )
        self.alpha = np.where(near, closed_form_matte(self.pixels, logits), self.alpha)

    def result(self) -> Cut:
        return Cut.trimmed(self.window, cut_out(self.pixels, self.alpha))


def _piece_at(mask: Array, spot: Box) -> Array:
    """The part of a mask that touches a spot, less the slivers along which two outlines differ."""
    pieces = cv2.connectedComponents(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))[1]
    piece = np.isin(pieces, spot.crop(pieces)) & (pieces > 0)
    return mask & (cv2.dilate(piece.astype(np.uint8), np.ones((5, 5))) > 0)
