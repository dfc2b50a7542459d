"""Small copies of large cut-outs."""

import numpy as np
from PIL import Image

from compositor.core.geometry import Array

SMALL = 640
"""A cut-out with a longer side than this, in pixels, has its light measured on a copy of this size."""


def thumbnail(rgba: Array, longest: int) -> Array:
    """(h, w, 4) uint8, with no side longer than `longest`."""
    image = Image.fromarray(rgba)
    image.thumbnail((longest, longest))
    return np.asarray(image)
