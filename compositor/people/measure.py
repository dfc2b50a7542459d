"""The tags that can be measured, from a cut-out's pixels and from its keypoints."""

from typing import Any

import cv2
import numpy as np

from compositor.analysis.light_features import body_samples, statistics, surroundings, toning
from compositor.analysis.texture import edge_width
from compositor.core.geometry import Array, Box, Point, Transform, resize, shrink, size_of
from compositor.core.skeleton import HIPS, Skeleton
from compositor.people.cut import Cut
from compositor.render.colour import luma

_VIEW = 640
"""Pictures are measured with no side longer than this."""
# Rules of thumb.
_OPAQUE = 0.8
"""Of the greatest alpha."""
_GREY_RANGE = 8
"""In a monochrome cut-out, nearly every pixel's channels differ by fewer levels than this."""
_FEET_TOP = 0.88
_SHINS_TOP = 0.8
"""Where the feet and the lower legs start, as shares of a cut-out's height from its top."""
_LEAST_STATURE = 0.3
_SEATED_STATURE = (0.7, 0.78)
"""From slouching to upright, on a bench. Thighs that point at the camera would make the joints' estimate too large."""
_HIPS_ABOVE_SEAT = 0.07
"""As a share of a sitting person's cut-out."""


def measure(cut: Cut, photo: Array | None) -> dict[str, Any]:
    """The tags `lit_from`, `edge_width`, `monochrome` and `colours`; and `surroundings`, if there is a `photo`.

    `photo` is the (H, W, 3) sRGB picture that the person was cut from.
    """
    small = shrink(cut.rgba, _VIEW)
    inside = small[..., 3] > _OPAQUE * small[..., 3].max()
    grey = luma(small[..., :3])
    on_right = inside & (inside.cumsum(1) > inside.sum(1, keepdims=True) / 2)
    right, left = (np.where(half, grey, 0).sum() / max(half.sum(), 1) for half in (on_right, inside & ~on_right))
    # Without its photo a cut-out's outline is as crisp as whoever traced it, and says nothing of the lens.
    grow_or_shrink = cv2.erode if photo is None else cv2.dilate
    pixels = cut.rgba[..., :3] if photo is None else resize(cut.box.crop(photo), size_of(cut.rgba))
    measured = {
        "lit_from": round(float((right - left) / (right + left + 1e-6)), 3),
        "edge_width": round(edge_width(pixels, grow_or_shrink(cut.rgba[..., 3], np.ones((7, 7))) > 127), 2),
        "monochrome": bool(np.percentile(np.ptp(small[inside, :3], axis=1), 99) < _GREY_RANGE),
        "colours": statistics(body_samples(small[..., :3], inside)[:1]).astype(float).round(2).tolist(),
    }
    if photo is None:
        return measured
    view = shrink(photo, _VIEW)
    box = Transform.between(size_of(photo), size_of(view)).box(cut.box)
    body = np.zeros(view.shape[:2], np.uint8)
    box.crop(body)[:] = resize(small[..., 3], size_of(box.crop(body)))
    around = surroundings(view, box, cv2.dilate(body, np.ones((7, 7))) > 0)
    return measured | {"monochrome": toning(view) is not None, "surroundings": around.astype(float).round(3).tolist()}


def from_skeleton(skeleton: Skeleton, box: Box, pose: str) -> dict[str, Any]:
    """The tags `seat`, `stature`, `rear_foot` and `keypoints`, for a cut-out that spans `box`."""
    stature = 1.0
    if pose == "action":
        stature = max(skeleton.stature(box), _LEAST_STATURE)
    elif pose == "sitting":
        stature = float(np.clip(skeleton.stature(box), *_SEATED_STATURE))
    return {
        "seat": _seat(skeleton, box) if pose == "sitting" else None,
        "stature": round(stature, 3),
        "rear_foot": round(float(skeleton.stride[1] / box.height), 3) if skeleton.is_whole else 0,
        "keypoints": skeleton.relative_to(box),
    }


def _seat(skeleton: Skeleton, box: Box) -> Point | None:
    """Just under the hips, as fractions of `box`. None if neither hip is labelled."""
    hips = [(x, y) for x, y, seen in np.array(skeleton.relative_to(box))[HIPS] if seen]
    if not hips:
        return None
    x, y = (np.mean(hips, 0) + np.array([0, _HIPS_ABOVE_SEAT])).clip(0, 1).round(3).tolist()
    return x, y


def foot_point(alpha: Array) -> Point:
    """Between the feet, on the lowest row, as fractions of the cut-out."""
    columns = np.flatnonzero((alpha[int(_FEET_TOP * len(alpha)) :] > 127).any(0))
    return round(float(columns[0] + columns[-1] + 1) / 2 / alpha.shape[1], 3) if len(columns) else 0.5, 1


def rear_foot(alpha: Array) -> float:
    """How much higher one leg's outline ends than the other's, as a share of the cut-out's height."""
    body = shrink(alpha, 256) > 127
    legs = body[int(_SHINS_TOP * len(body)) :]
    lowest = (len(legs) - legs[::-1].argmax(0))[legs.any(0)]
    if len(lowest) < 2:
        return 0
    return round(float(np.ptp([side.max() for side in np.array_split(lowest, 2)]) / len(body)), 3)
