"""Recognises a person in another copy of their photo, by perceptual hashes that depend on no mask.

A hash survives re-saving and resizing, and cannot give the pixels back.
"""

from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Size, Transform, resize, shrink, size_of, warp

_FREQUENCIES = 16
HASH_BITS = _FREQUENCIES**2
MAX_HASH_DISTANCE = 56
"""Hashes that differ in no more bits are of the same pixels. Measured: see "Purging" in docs/curation.md."""
_MAX_COLOUR_DIFFERENCE = 5
"""In levels out of 255, by eye."""
_VIEW_SIDE = 1280

Hash = Annotated[str, Field(pattern=rf"^[01]{{{HASH_BITS}}}$")]
_Fraction = Annotated[float, Field(ge=0, le=1)]


def perceptual_hash(image: Array) -> str:
    """The signs of the lowest frequencies in the brightness of an (H, W, 3) uint8 image, as 0s and 1s."""
    grey = resize(cv2.cvtColor(View.of(image).pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), (64, 64))
    return _text(cv2.dct(grey)[:_FREQUENCIES, :_FREQUENCIES] > 0)


def mirrored(hash: str) -> str:
    """The hash of the mirror image, in which the odd horizontal frequencies have changed sign."""
    signs = np.array(list(hash)).reshape(_FREQUENCIES, _FREQUENCIES) == "1"
    signs[:, 1::2] = ~signs[:, 1::2]
    return _text(signs)


def hamming_distance(first: str, second: str) -> int:
    """How many bits differ between two strings of 0s and 1s."""
    return (int(first, 2) ^ int(second, 2)).bit_count()


class View(NamedTuple):
    """A photo, at the size that it is hashed at. Passing its pixels in the photo's place saves shrinking it again."""

    pixels: Array
    photo_size: Size

    @classmethod
    def of(cls, photo: Array) -> "View":
        return cls(shrink(photo, _VIEW_SIDE), size_of(photo))


class Region(Frozen):
    """A person's place in a photo, and a summary of the pixels there."""

    box: tuple[_Fraction, _Fraction, _Fraction, _Fraction]
    """Left, top, right and bottom, as fractions of the photo."""
    hash: Hash
    colour: tuple[float, float, float]
    """The mean, from 0 to 255."""

    @classmethod
    def of(cls, photo: Array, box: Box) -> "Region":
        """`box` is in the pixels of the (H, W, 3) uint8 sRGB photo."""
        fractions = Box(*np.clip(Transform.between(size_of(photo), (1, 1)).box(box), 0, 1).tolist())
        pixels = _crop(View.of(photo).pixels, fractions)
        return cls(box=fractions, hash=perceptual_hash(pixels), colour=pixels.mean((0, 1)).round(1).tolist())

    def find(self, photo: Array, same_colour: bool) -> Box | None:
        """The region's box, in fractions, if the photo shows it at its own place or at the mirrored one.

        Without `same_colour`, a brightened, tinted or grey copy counts too.
        """
        view = View.of(photo).pixels
        left, top, right, bottom = self.box
        places = [(Box(*self.box), self.hash), (Box(1 - right, top, 1 - left, bottom), mirrored(self.hash))]
        for box, hash in places:
            pixels = _crop(view, box)
            if same_colour and np.abs(pixels.mean((0, 1)) - self.colour).max() > _MAX_COLOUR_DIFFERENCE:
                continue
            if hamming_distance(perceptual_hash(pixels), hash) <= MAX_HASH_DISTANCE:
                return box
        return None


def _crop(view: Array, fractions: Box) -> Array:
    """A box's pixels, resampled to a fraction of a pixel so that copies of any size line up."""
    box = Transform.between((1, 1), size_of(view)).box(fractions)
    box = box.padded(max(1 - box.width, 0) / 2, max(1 - box.height, 0) / 2)
    size = (round(box.width), round(box.height))
    whole = Transform.into(box, size).box(Box(0, 0, *size_of(view)))
    return warp(np.ascontiguousarray(view), whole, Box(0, 0, *size), cv2.BORDER_REPLICATE)


def _text(bits: Array) -> str:
    return "".join(np.where(bits.ravel(), "1", "0"))
