"""What the automatic curator knows of a cut-out: two networks' views of it, and measures of its outline and pose."""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from compositor.analysis.texture import edge_width
from compositor.core.geometry import Array, Box, size_of
from compositor.core.skeleton import ANKLES, HIPS, KNEES, SHOULDERS, WRISTS, Skeleton
from compositor.people.appearance import appearance, centred
from compositor.render.colour import luma

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

_CANVAS = (128, 224)
_NEAR = 0.02
"""A joint within this share of the person's height from the mask counts as covered. By eye."""


class Evidence(NamedTuple):
    """Of one person; or of many, with a row for each."""

    meaning: Array
    """SigLIP's embedding."""
    look: Array
    """`Appearance.features`."""
    measures: Array


def evidence(networks: "Networks", photo: Array, mask: Array, person: Skeleton) -> Evidence:
    """For an annotated person of an (H, W, 3) uint8 photo, and the (H, W) bool mask that was drawn for them."""
    box = Box.around(mask)
    rgba = np.dstack([box.crop(photo), box.crop(mask) * np.uint8(255)])
    meaning = networks.siglip(centred(rgba, _CANVAS)[..., :3])
    return Evidence(meaning, appearance(networks, rgba).features, measures(photo, mask, person))


def measures(photo: Array, mask: Array, person: Skeleton) -> Array:
    return np.array([*_agreement(mask, person), *_shape(mask), *posture(person), *_exposure(photo, mask)], np.float32)


def _agreement(mask: Array, person: Skeleton) -> list[float]:
    """With the annotators' box and joints, which show a lost foot or a neighbour who was taken in."""
    box = Box.around(mask)
    gaps = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) / box.height
    columns, rows = person.keypoints[:, :2].clip(0, np.array(size_of(mask)) - 1).astype(int).T
    seen = person.keypoints[:, 2]
    return [
        box.iou(person.box),
        min(abs(box.y1 - person.box.y1) / box.height, 0.1),
        min(gaps[rows, columns][seen == 2].max(initial=0), 2 * _NEAR),
        (seen[5:] == 1).mean(),
        (seen[5:] == 0).mean(),
    ]


def _shape(mask: Array) -> list[float]:
    """Its size, and how much it is in pieces, holed, ragged or notched."""
    inside = np.pad(Box.around(mask).crop(mask), 8).astype(np.uint8)
    area = inside.sum()
    pieces = cv2.connectedComponentsWithStats(inside)[2][1:, cv2.CC_STAT_AREA]
    holes = cv2.connectedComponentsWithStats(1 - inside)[2][2:, cv2.CC_STAT_AREA]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(len(inside) / 80) + 1,) * 2)
    notches, spurs = (cv2.morphologyEx(inside, how, disc).sum() for how in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    shares = np.array([area - pieces.max(), holes.sum(), notches, spurs]) / area
    return [np.log(len(inside)), inside.shape[1] / len(inside), min(len(holes), 4), *np.log(shares + 0.003)]


def posture(person: Skeleton) -> list[float]:
    """How far they are from standing at ease."""
    joints = person.keypoints[:, :2] / person.box.height
    seen = person.keypoints[:, 2] > 0
    shoulders, hips, knees, ankles = (
        joints[pair][seen[pair]].mean(0) if seen[pair].any() else joints[seen].mean(0)
        for pair in (SHOULDERS, HIPS, KNEES, ANKLES)
    )
    hands = joints[WRISTS][seen[WRISTS]]
    return [
        person.is_upright,
        *np.abs([(shoulders - hips)[0], (shoulders - ankles)[0], (knees - hips)[0]]),
        (ankles - shoulders)[1],
        (knees - hips)[1],
        *person.stride / person.box.height,
        np.abs(hands[:, 0] - shoulders[0]).max(initial=0),
        (hips[1] - hands[:, 1]).max(initial=0),
    ]


def _exposure(photo: Array, mask: Array) -> list[float]:
    """Their brightness, colour and blur, and how well they stand out along their outline."""
    window = Box.around(mask).padded(4, 4).snapped(size_of(mask))
    pixels = np.ascontiguousarray(window.crop(photo))
    inside = window.crop(mask).astype(np.uint8)
    colours = pixels[inside > 0]
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(-1)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((3, 3)), borderValue=0) > 0
    levels = [
        *np.percentile(luma(colours), [50, 98]),
        np.percentile(np.ptp(colours, axis=1), 95),
        *np.percentile(steps[outline], [10, 50]),
    ]
    return [*np.log(np.add(levels, 4)), min(edge_width(pixels, cv2.dilate(inside, np.ones((7, 7))) > 0), 2)]
