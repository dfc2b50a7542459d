"""Removes people from photos."""

import cv2
import numpy as np
import patchmatch

from compositor.geometry import Array, Box, size_of

_FRINGE = 9
"""Outlines are drawn tight, so the hole is widened by a disc of this diameter."""


def erase(image: Array, mask: Array) -> Array:
    """An (H, W, 3) uint8 image with its bool `mask` filled from nearby, by PatchMatch (Barnes et al., 2009)."""
    hole = cv2.dilate(mask.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_FRINGE, _FRINGE)))
    box = Box.around(hole)
    window = box.padded(max(box.width / 2, 32), 32).snapped(size_of(image))
    patchmatch.set_random_seed(0)
    erased = image.copy()
    window.crop(erased)[:] = patchmatch.inpaint(window.crop(image).copy(), window.crop(hole).copy(), patch_size=3)
    return erased
