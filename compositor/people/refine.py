"""Redraws a person's rough outline, from a close look by SAM."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Point, Size, Transform, resize, shrink, size_of
from compositor.core.masks import stability
from compositor.people.belongings import SURE, without_false_holes

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

SHARP = 672
QUICK = 448
"""The longer side, in pixels, at which SAM sees a person: to cut them out, and more cheaply to erase them."""
# Rules of thumb.
_LEAST_STABILITY = 0.75
_LEAST_FIT = 0.8
"""The least IoU between a detector's box and that of a mask that is trusted without the ranker."""
_LONGEST_CROP = 1024
_RIMMED = 600
"""In a close-up longer than this, SAM's edge lies about a pixel outside the person, which matting cannot take back."""
_JOINTS_WEIGHT = 0.3
_STABILITY_WEIGHT = 0.5
"""A proposal's score is its IoU with the rough mask, plus these times the share of points covered and its stability."""
_ISLAND_SHARE = 0.02
_PINHOLE_SHARE = 0.002
"""Islands and holes under these shares of the mask's area are removed."""
_PROMPTED_JOINTS = [0, 5, 6, 11, 12, 13, 14, 15, 16]
"""Nose, shoulders, hips, knees and ankles. A point on a wrist often lands on whatever the hand holds."""


def refine(sam: "Sam", image: Array, box: Box, rough: Array, keypoints: Array | None = None) -> tuple[Box, Array]:
    """A window of `image` and a mask's logits over it, from a person's box, rough bool mask and COCO keypoints.

    SAM is asked for a person, and for anything with and without points on them. The proposal that covers those and
    agrees best with the rough mask wins.
    """
    window, crop = look_closely(sam, image, box, SHARP)
    to_crop = Transform.into(window, size_of(crop))
    rough = resize(np.where(window.crop(rough), np.uint8(255), np.uint8(0)), size_of(crop)) > 127
    logits = best_mask(sam, to_crop.box(box), rough, [to_crop.point(joint) for joint in visible_joints(keypoints)])
    return window, _finished(crop, logits, size_of(window.crop(image)))


def from_box(sam: "Sam", image: Array, box: Box, side: int) -> tuple[Box, Array] | None:
    """Like `refine`, from a detector's box alone. None unless the mask is stable and fits the box."""
    window, crop = look_closely(sam, image, box, side)
    to_crop = Transform.into(window, size_of(crop))
    target = to_crop.box(box)
    logits = without_specks(sam.person(target))
    fit = Box.around(logits > 0).iou(target) if (logits > 0).any() else 0
    if fit < _LEAST_FIT or stability(logits) < _LEAST_STABILITY:
        return None
    # A body that reaches the window's edge may go on beyond it.
    reach = to_crop.inverse.box(Box.around(logits > 0).padded(1, 1)).snapped(size_of(image))
    if reach.overlap(window) < reach.area:
        return None
    return window, _finished(crop, logits, size_of(window.crop(image)))


def _finished(crop: Array, logits: Array, size: Size) -> Array:
    """Logits over a close-up, without false holes or a rim, at the window's own size."""
    logits = without_false_holes(crop, logits)
    if max(size_of(crop)) > _RIMMED:
        logits = without_specks(cv2.erode(logits, np.ones((3, 3))))
    return resize(logits, size)


def look_closely(sam: "Sam", image: Array, box: Box, side: int) -> tuple[Box, Array]:
    """Has SAM look at a window around a person. Gives the window, and its pixels as SAM was given them."""
    margin = 0.08 * box.height
    window = box.padded(max(margin, (box.height * 0.75 - box.width) / 2), margin).snapped(size_of(image))
    crop = close_up(image, window)
    sam.look_at(crop, min(side, max(size_of(crop))))
    return window, crop


def close_up(image: Array, window: Box) -> Array:
    """A window's pixels, at the size at which masks are drawn."""
    return shrink(window.crop(image), _LONGEST_CROP)


def visible_joints(keypoints: Array | None) -> list[Point]:
    """Of (17, 3) COCO keypoints, those that make good prompts."""
    return [] if keypoints is None else [(x, y) for x, y, seen in keypoints[_PROMPTED_JOINTS] if seen == 2]


def best_mask(sam: "Sam", box: Box, rough: Array, joints: list[Point]) -> Array:
    """A person's (H, W) logits over the image that SAM has looked at. `joints` may be empty."""
    points = np.array(joints or core_points(rough))
    proposals = [sam.person(box), *sam.masks(box, points), *sam.masks(box, points[:0])]
    columns, rows = np.clip(points, 0, np.array(size_of(rough)) - 1).astype(int).T

    def score(logits: Array) -> float:
        mask = logits > 0
        agreement = (mask & rough).sum() / max((mask | rough).sum(), 1)
        return agreement + _JOINTS_WEIGHT * mask[rows, columns].mean() + _STABILITY_WEIGHT * stability(logits)

    return without_specks(max(proposals, key=score))


def core_points(mask: Array, count: int = 4) -> list[Point]:
    """The point deepest inside a bool mask, in each of `count` bands from its top to its bottom."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    bands = (rows for rows in np.array_split(np.flatnonzero(mask.any(1)), count) if len(rows))
    deepest = ((rows, *np.divmod(depth[rows].argmax(), mask.shape[1])) for rows in bands)
    return [(float(column) + 0.5, float(rows[row]) + 0.5) for rows, row, column in deepest] or [(0.5, 0.5)]


def without_specks(logits: Array) -> Array:
    """Drop stray islands and fill pinholes."""
    area = (logits > 0).sum()
    for sign, share in ((1, _ISLAND_SHARE), (-1, _PINHOLE_SHARE)):
        _, labels, stats, _ = cv2.connectedComponentsWithStats((sign * logits > 0).astype(np.uint8))
        small = (stats[:, cv2.CC_STAT_AREA] < share * area)[labels] & (labels > 0)
        logits = np.where(small, -sign * SURE, logits)
    return logits
