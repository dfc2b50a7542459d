"""A cut-out: a person's RGBA pixels, and their box in the photo."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of, size_within
from compositor.people.thumbnails import SMALL, thumbnail

MIN_HEIGHT = 110
"""In pixels. A smaller person is not taken into the pool."""
MAX_SIDE = 4096
"""A larger cut-out is scaled down to this."""
_FAINT = 8
"""An alpha up to this counts as margin, by eye."""
_MIN_SOLID_PIXELS = 16


class CutError(Exception):
    """Nobody could be cut out. The message says why, for the user."""


@dataclass(frozen=True, eq=False)
class Cut:
    box: Box
    """Whole pixels of the photo."""
    rgba: Array
    """(h, w, 4) uint8 sRGB with straight alpha, which spans the box."""

    @classmethod
    def trimmed(cls, window: Box, rgba: Array) -> "Cut":
        """Crop the transparent margin from (H, W, 4) uint8 pixels that span a window of the photo."""
        alpha = rgba[..., 3].copy()
        if np.count_nonzero(alpha > 127) < _MIN_SOLID_PIXELS:
            raise CutError("Nothing of the person is left.")
        tight = Box.around(alpha > _FAINT)
        kept = cv2.copyTo(tight.crop(rgba), tight.crop(alpha))
        scale = window.height / len(rgba)
        box = Box(*map(round, Transform(scale, scale, window.x0, window.y0).box(tight)))
        if max(size_of(kept)) > MAX_SIDE:
            # Pillow weights colours by alpha as it resizes, so the margin's black stays out of the edge.
            kept = np.array(Image.fromarray(kept).resize(size_within(size_of(kept), MAX_SIDE), Image.Resampling.BOX))
        return cls(box, kept)

    @cached_property
    def small(self) -> Array:
        """`rgba` with no side longer than SMALL, for whatever needs no fine detail."""
        return thumbnail(self.rgba, SMALL) if max(size_of(self.rgba)) > SMALL else self.rgba

    def mask(self, size: Size) -> Array:
        """(H, W) bool, over the photo of this size."""
        inside = np.zeros(size[::-1], bool)
        self.box.crop(inside)[:] = resize(self.rgba[..., 3].copy(), size_of(self.box.crop(inside))) > 127
        return inside
