"""Redraws an annotated person's outline with SAM."""

import cv2
import numpy as np

from compositor.cutout.matting import closed_form_matte
from compositor.geometry import Array, Box, Transform, size_of
from compositor.networks.sam import Sam

_PROMPTED_JOINTS = [0, 5, 6, 11, 12, 13, 14, 15, 16]
"""Nose, shoulders, hips, knees and ankles. A point on a wrist often lands on whatever the hand holds."""


def refine(sam: Sam, image: Array, box: Box, keypoints: Array, rough: Array) -> Array:
    """(H, W) uint8 alpha for the whole `image`, from a person's box, COCO keypoints and rough bool mask.

    SAM is asked with and without the keypoints. The proposal that covers the visible joints and agrees best
    with the rough mask wins.
    """
    margin = 0.08 * box.height
    window = box.padded(max(margin, (box.height * 0.75 - box.width) / 2), margin).snapped(size_of(image))
    crop, rough = window.crop(image), window.crop(rough)
    inward = Transform.into(window, size_of(crop))
    joints = np.array([inward.point((x, y)) for x, y, seen in keypoints[_PROMPTED_JOINTS] if seen == 2])
    sam.look_at(crop)
    proposals = np.concatenate([sam.masks(inward.box(box), points) for points in (joints, joints[:0])])
    columns, rows = np.clip(joints, 0, np.array(size_of(crop)) - 1).astype(int).T

    def merit(logits: Array) -> float:
        mask = logits > 0
        stability = (logits > 1).sum() / max((logits > -1).sum(), 1)
        return (mask & rough).sum() / (mask | rough).sum() + 0.3 * mask[rows, columns].mean() + 0.5 * stability

    alpha = np.zeros(image.shape[:2], np.uint8)
    window.crop(alpha)[:] = closed_form_matte(crop, _without_specks(max(proposals, key=merit)))
    return alpha


def _without_specks(logits: Array) -> Array:
    """Drop stray islands and fill pinholes."""
    area = (logits > 0).sum()
    for sign, share in ((1, 0.02), (-1, 0.002)):
        _, labels, stats, _ = cv2.connectedComponentsWithStats((sign * logits > 0).astype(np.uint8))
        small = (stats[:, cv2.CC_STAT_AREA] < share * area)[labels] & (labels > 0)
        logits = np.where(small, np.float32(-4 * sign), logits)
    return logits
