"""How fit a cut-out is for the pool: a score from 0 to 1, and the faults that lower it."""

from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np

from compositor.analysis.ground_map import all_detections
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces
from compositor.core.geometry import Array, Box, Transform, resize, shrink, size_of, warp
from compositor.people.cut import Cut

Fault = Literal["truncated", "occluded", "stray", "blurred"]
Concern = Literal["may be a child", "may be undressed"]
"""Why the automatic curator must leave someone to a person."""
Flag = Literal[Fault, Concern]
FLAGS = get_args(Flag)
CONCERNS = get_args(Concern)

# All by eye. A fault's severity runs from 0 to 1.
_AMPLE_HEIGHT = 900
"""In pixels. A taller cut-out scores no higher."""
_SIZE_EXPONENT = 0.2
_FAULT_COST = 0.7
"""The share of the score that a fault of full severity takes."""
_FLAGGED_SEVERITY = 0.5
_SURELY_WHOLE = 0.7
"""The tagger's probability from which nobody counts as truncated."""
_AT_THE_EDGE = 0.002
"""Someone this near the frame, as a share of the photo's longer side, is truncated."""
_SHARP_EDGE = 0.7
_BLUR_RANGE = 0.8
"""Blur starts at the first edge width, and is full this much above it: in pixels, for up to 500 pixels of height."""
# The shares of the mask at which these faults are full.
_DETACHED_SHARE = 0.05
_HIDDEN_SHARE = 0.3
_NOT_PERSON_SHARE = 0.15


class Quality(NamedTuple):
    score: float
    flags: list[str]


def quality(cut: Cut, edge_width: float, whole: float = 1, scene: Scene | None = None) -> Quality:
    """`whole` is the tagger's probability of a whole person, and `scene` the photo that they were cut from."""
    inside = shrink(cut.small[..., 3], 256) > 127
    pieces = np.sort(cv2.connectedComponentsWithStats(inside.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA])
    faults = {
        "truncated": 1 - whole / _SURELY_WHOLE,
        "occluded": 0.0,
        "stray": pieces[:-1].sum() / max(pieces.sum(), 1) / _DETACHED_SHARE,
        "blurred": (edge_width / max(len(cut.rgba) / 500, 1) - _SHARP_EDGE) / _BLUR_RANGE,
    }
    if scene:
        box = scene.to_photo.inverse.box(cut.box)
        if cut.box.margin(scene.photo_size) < _AT_THE_EDGE * max(scene.photo_size):
            faults["truncated"] = 1
        faults["occluded"] = _hidden(scene, box, inside) / _HIDDEN_SHARE
        faults["stray"] = max(faults["stray"], _not_person(scene, box, inside) / _NOT_PERSON_SHARE)
    severity = {name: float(np.clip(value, 0, 1)) for name, value in faults.items()}
    size = min(len(cut.rgba) / _AMPLE_HEIGHT, 1) ** _SIZE_EXPONENT
    score = size * np.prod([1 - _FAULT_COST * value for value in severity.values()])
    return Quality(round(float(score), 3), [name for name in get_args(Fault) if severity[name] >= _FLAGGED_SEVERITY])


def with_concerns(flags: list[str], earlier: list[str]) -> list[str]:
    """Newly measured flags, and the concerns among the earlier ones, which only a person may dismiss."""
    return [*flags, *(flag for flag in earlier if flag in CONCERNS)]


def _hidden(scene: Scene, box: Box, inside: Array) -> float:
    """The share of the body that lies in the boxes of nearer people and things."""
    covered = np.zeros_like(inside)
    to_mask = Transform.into(box, size_of(inside))
    for _, other in all_detections(scene):
        is_another = other.iou(box) < 0.6
        is_nearer = other.y1 > box.y1 + 0.02 * box.height
        is_large = other.height > 0.2 * box.height
        if is_another and is_nearer and is_large:
            to_mask.box(other).crop(covered)[:] = True
    return float((covered & inside).sum() / max(inside.sum(), 1))


def _not_person(scene: Scene, box: Box, inside: Array) -> float:
    """The share of the mask that the scene network, with a patch's leeway, does not take for a person."""
    person = resize(cv2.dilate(surfaces(scene)[..., PERSON].copy(), np.ones((3, 3))), scene.size)
    onto = Transform.into(box, size_of(inside)).box(Box(0, 0, *scene.size))
    seen = warp(person, onto, Box(0, 0, *size_of(inside)), cv2.BORDER_REPLICATE)
    return float((inside & (seen < 0.2)).sum() / max(inside.sum(), 1))
