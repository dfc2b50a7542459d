"""Keeps what a person wears and carries inside their mask."""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from compositor.core.geometry import Array, Box
from compositor.core.masks import stability

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

SURE = np.float32(4)
"""The logit given to a pixel that is certainly inside a mask."""
# All by eye, on the starter pool.
_SEAM = 0.012
"""The widest gap that is closed between a person and their bag, as a share of the person's height."""
_NEIGHBOURHOOD = 0.2
"""How far from a hole its colours are looked for, in the same unit."""
_SAME_COLOUR = 6
"""A distance in OpenCV's 8-bit Lab."""
_SAMPLES = 1500


def thing_in(sam: "Sam", box: Box) -> Array:
    """The (H, W) logits of the object that fills a box of the image that SAM has looked at."""

    def score(logits: Array) -> float:
        mask = logits > 0
        inside = box.crop(mask)
        # A mask that holds most of the box's corners is the background around the thing.
        if not inside.any() or inside[[0, 0, -1, -1], [0, -1, 0, -1]].sum() > 2:
            return 0
        return Box.around(mask).iou(box) + inside.mean() + stability(logits)

    best = max(sam.masks(box, np.empty((0, 2))), key=score)
    near = box.padded(2, 2)
    logits = np.full_like(best, -SURE)
    near.crop(logits)[:] = near.crop(best)
    return logits


def joined(person: Array, thing: Array) -> Array:
    """The union of two masks' logits, with no seam where they meet."""
    side = 2 * round(_SEAM * Box.around(person > 0).height / 2) + 3
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    union = np.maximum(person, thing)
    near_both = (cv2.dilate(person, disc) > 0) & (cv2.dilate(thing, disc) > 0)
    return np.where(near_both, cv2.morphologyEx(union, cv2.MORPH_CLOSE, disc), union)


def without_false_holes(image: Array, logits: Array) -> Array:
    """A mask's logits over an (H, W, 3) uint8 image, with the holes left by a strap, a cup or a print filled.

    A hole stays open, as under a bent arm, if its colours are found in the background beside it.
    """
    mask = logits > 0
    count, regions = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).astype(np.uint8), connectivity=4)
    regions = regions[1:-1, 1:-1]
    if count <= 2:
        return logits
    # The padding's corner is met first, so region 1 is the outside. Its rim still holds the person's colours.
    outside = cv2.erode((regions == 1).astype(np.uint8), np.ones((5, 5))) > 0
    colours = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2LAB)
    reach = _NEIGHBOURHOOD * Box.around(mask).height
    filled = logits.copy()
    for hole in (regions == label for label in range(2, count)):
        near = Box.around(hole).padded(reach, reach / 2)
        if not _found_among(_core(colours, hole), near.crop(colours)[near.crop(outside)]):
            filled[cv2.dilate(hole.astype(np.uint8), np.ones((3, 3))) > 0] = SURE
    return filled


def _core(colours: Array, hole: Array) -> Array:
    """The (N, 3) colours of a hole, without its rim."""
    depth = cv2.distanceTransform(hole.astype(np.uint8), cv2.DIST_L2, 3)
    return colours[depth > depth.max() / 3]


def _found_among(colours: Array, background: Array) -> bool:
    if not len(background):
        return False
    distances = cdist(*(pixels[:: len(pixels) // _SAMPLES + 1] for pixels in (colours, background))).min(1)
    return bool(np.median(distances) < _SAME_COLOUR)
