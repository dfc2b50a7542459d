"""A person, cut out."""

from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Array, Box, shrink

MIN_HEIGHT = 110
"""In pixels, for the pool."""
MAX_SIDE = 4096
"""A larger cut-out is scaled down to this."""
_FAINT = 8


class CutError(Exception):
    """Nobody could be cut out. The message says why, for the user."""


class Cut(NamedTuple):
    box: Box
    """Whole pixels of the photo."""
    rgba: Array
    """(h, w, 4) uint8 sRGB with straight alpha, which spans the box."""

    @classmethod
    def trimmed(cls, window: Box, rgba: Array) -> "Cut":
        """From pixels that span a window, less their transparent margin."""
        if (rgba[..., 3] > 127).sum() < 16:
            raise CutError("Nothing of the person is left.")
        tight, scale = Box.around(rgba[..., 3] > _FAINT), window.height / len(rgba)
        kept = np.array(tight.crop(rgba))
        kept[kept[..., 3] == 0] = 0
        box = Box(*(round(edge * scale + start) for edge, start in zip(tight, window[:2] * 2, strict=True)))
        return cls(box, shrink(kept, MAX_SIDE))
