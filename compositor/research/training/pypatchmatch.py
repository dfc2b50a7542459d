"""The eraser that the starter pool was described with, and that the benchmark compares ours against."""

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, size_of
from compositor.networks.catalogue import DownloadError


def pypatchmatch(image: Array, hole: Array) -> Array:
    """An (H, W, 3) uint8 image with its bool `hole` filled from nearby."""
    try:
        import patchmatch
    except ImportError as error:
        raise DownloadError("This needs pypatchmatch: pip install 'passerby[paper]'.") from error

    box = Box.around(hole)
    window = box.padded(max(box.width / 2, 32), 32).snapped(size_of(image))
    patchmatch.set_random_seed(0)
    erased = image.copy()
    window.crop(erased)[:] = patchmatch.inpaint(
        window.crop(image).copy(), window.crop(hole).astype(np.uint8), patch_size=3
    )
    return erased


def with_fringe(mask: Array) -> Array:
    """An (H, W) mask grown by 4 pixels, since outlines often miss the edge of what is to be erased."""
    return cv2.dilate(mask.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))) > 0
