"""A photo's own samples, where they have more than 8 bits, and the way to the values that the renderer blends."""

from dataclasses import dataclass, replace

import numpy as np

from compositor.core.decoding import colour
from compositor.core.geometry import Array

_TURNS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}
"""For each of EXIF's orientations: quarter turns anticlockwise, and whether to mirror after that."""


@dataclass(frozen=True)
class Deep:
    samples: Array
    """(H, W, 3) RGB or (H, W, 4) RGBA. uint16 is encoded as the photo's 8-bit pixels are; floats are linear light."""
    premultiplied: bool = False
    profile: bytes | None = None
    """The ICC profile of floats. None means linear sRGB."""
    chromaticities: colour.Chromaticities | None = None
    """The same, as an EXR stated it."""

    @property
    def is_linear(self) -> bool:
        return self.samples.dtype.kind == "f"

    def upright(self, orientation: int | None) -> "Deep":
        """Turned as EXIF's orientation tag says."""
        turns, mirrored = _TURNS.get(orientation or 1, (0, False))
        turned = np.rot90(self.samples, turns)
        return replace(self, samples=turned[:, ::-1] if mirrored else turned)

    def encoded(self, samples: Array) -> Array:
        """Some (N, channels) samples as float32 with straight alpha, in the photo's encoded colour, with white at 1.

        Light beyond white or outside sRGB is kept, as values above 1 or below 0.
        """
        values = colour.finite(samples) if self.is_linear else samples / np.float32(65535)
        if self.premultiplied:
            np.divide(values[:, :3], values[:, 3:], out=values[:, :3], where=values[:, 3:] > 0)
        if self.is_linear:
            values[:, :3] = colour.linear_to_srgb(colour.converted(values[:, :3], self.profile, None))
        return values

    def stored(self, encoded: Array) -> Array:
        """The inverse of `encoded`."""
        values = encoded.copy()
        if self.is_linear:
            values[:, :3] = colour.converted(colour.srgb_to_linear(values[:, :3]), None, self.profile)
        if self.premultiplied:
            values[:, :3] *= values[:, 3:]
        return values.astype(self.samples.dtype) if self.is_linear else colour.to_words(values)
