"""A curator's corrections to a mask. Each changes it only where they pointed."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Point, Transform, resize, shrink, size_of, warp
from compositor.people.cut import MAX_SIDE, Cut, CutError
from compositor.people.matting import closed_form_matte, cut_out
from compositor.people.refine import core_points

if TYPE_CHECKING:
    from compositor.networks.sam import Sam


class Correction:
    """Works on a window of the photo. Points are in the photo's pixels."""

    def __init__(self, photo: Array, cut: Cut, window: Box) -> None:
        self.window, self.pixels = window, shrink(window.crop(photo), MAX_SIDE)
        self.inward = Transform.into(window, size_of(self.pixels))
        self.alpha = warp(cut.rgba[..., 3].copy(), self.inward.box(cut.box), Box(0, 0, *size_of(self.pixels)))

    def brush(self, points: list[Point], radius: float, add: bool) -> None:
        stroke = np.zeros_like(self.alpha)
        path = np.array([self.inward.point(point) for point in [points[0], *points]], np.int32)
        cv2.polylines(stroke, [path], False, 255, max(round(2 * radius * self.inward.sx), 1), cv2.LINE_AA)
        self.alpha = np.maximum(self.alpha, stroke) if add else np.minimum(self.alpha, 255 - stroke)

    def click(self, sam: "Sam", point: Point, add: bool) -> None:
        """Add or remove the smallest thing that SAM sees at a point, if need be the smallest that it takes for one."""
        small = shrink(self.pixels, 1024)
        point, mask = Transform.into(self.window, size_of(small)).point(point), resize(self.alpha, size_of(small)) > 127
        spot, open_to_change = Box(*point, *point).padded(1, 1), ~mask if add else mask
        if not spot.crop(open_to_change).any():
            raise CutError(f"That point is already {'inside' if add else 'outside'} the cut-out.")
        sam.look_at(small)
        kept = [core for core in core_points(mask) if np.hypot(*np.subtract(core, point)) > 0.1 * len(mask)]
        again = sam.masks(None, np.array([*kept, point]), np.array([1] * len(kept) + [add])) > 0
        options = [*(again if add else ~again), *(sam.masks(None, np.array([point])) > 0)]
        regions = [_piece_at(option & open_to_change, spot) for option in options]
        if not (regions := [region for region in regions if 0.002 < region.sum() / mask.sum() < 0.6]):
            raise CutError("No clear part was found at that point. Use the brush.")
        region = min(regions, key=np.count_nonzero)
        logits = cv2.GaussianBlur((mask ^ region).astype(np.float32) - 0.5, (0, 0), 1)
        near = resize(cv2.dilate(region * np.uint8(255), np.ones((7, 7))), size_of(self.alpha)) > 0
        self.alpha = np.where(near, closed_form_matte(self.pixels, logits), self.alpha)

    def result(self) -> Cut:
        return Cut.trimmed(self.window, cut_out(self.pixels, self.alpha))


def _piece_at(mask: Array, spot: Box) -> Array:
    """The part of a mask that touches a spot, less the slivers along which two outlines differ."""
    pieces = cv2.connectedComponents(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))[1]
    piece = np.isin(pieces, spot.crop(pieces)) & (pieces > 0)
    return mask & (cv2.dilate(piece.astype(np.uint8), np.ones((5, 5))) > 0)
