"""How fit a cut-out is for the pool: a score from 0 to 1, and the faults that lower it."""

from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np

from compositor.analysis.ground_map import detections
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, surfaces
from compositor.core.geometry import Array, Box, Transform, resize, shrink, size_of, warp
from compositor.people.cut import Cut

Flag = Literal["truncated", "occluded", "stray", "blurred"]
FLAGS = get_args(Flag)
_AMPLE = 900
"""The height, in pixels, beyond which more do not raise the score."""


class Quality(NamedTuple):
    score: float
    flags: list[str]


def quality(cut: Cut, edge_width: float, whole: float = 1, scene: Scene | None = None) -> Quality:
    """`whole` is the tagger's probability of a whole person, and `scene` the photo that they were cut from."""
    inside = shrink(cut.rgba[..., 3], 256) > 127
    pieces = np.sort(cv2.connectedComponentsWithStats(inside.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA])
    faults = {
        "truncated": 1 - whole / 0.7,
        "occluded": 0.0,
        "stray": pieces[:-1].sum() / max(pieces.sum(), 1) / 0.05,
        "blurred": (edge_width / max(len(cut.rgba) / 500, 1) - 0.7) / 0.8,
    }
    if scene:
        box = scene.to_photo.inverse.box(cut.box)
        if cut.box.margin(scene.photo_size) < 0.002 * max(scene.photo_size):
            faults["truncated"] = 1
        faults["occluded"] = _hidden(scene, box, inside) / 0.3
        faults["stray"] = max(faults["stray"], _not_person(scene, box, inside) / 0.15)
    severity = {name: float(np.clip(value, 0, 1)) for name, value in faults.items()}
    size = min(len(cut.rgba) / _AMPLE, 1) ** 0.2
    score = size * np.prod([1 - 0.7 * value for value in severity.values()])
    return Quality(round(float(score), 3), [name for name in FLAGS if severity[name] >= 0.5])


def _hidden(scene: Scene, box: Box, inside: Array) -> float:
    """The share of the body that lies in the boxes of nearer people and things."""
    covered, inward = np.zeros_like(inside), Transform.into(box, size_of(inside))
    for _, other in detections(scene):
        if other.iou(box) < 0.6 and other.y1 > box.y1 + 0.02 * box.height and other.height > 0.2 * box.height:
            inward.box(other).crop(covered)[:] = True
    return float((covered & inside).sum() / max(inside.sum(), 1))


def _not_person(scene: Scene, box: Box, inside: Array) -> float:
    """The share of the mask that the ground head, with a patch's leeway, does not take for a person."""
    person = resize(cv2.dilate(surfaces(scene)[..., PERSON].copy(), np.ones((3, 3))), scene.size)
    onto = Transform.into(box, size_of(inside)).box(Box(0, 0, *scene.size))
    seen = warp(person, onto, Box(0, 0, *size_of(inside)), cv2.BORDER_REPLICATE)
    return float((inside & (seen < 0.2)).sum() / max(inside.sum(), 1))
