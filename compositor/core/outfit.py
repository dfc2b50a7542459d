"""Where a cut-out's skin, hair and clothes are, and the colours that its clothes are given."""

import base64
import zlib
from enum import IntEnum
from typing import Annotated

import cv2
import numpy as np
from pydantic import AfterValidator, Field

from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Transform, warp

GRID = (98, 196)
"""The width and height of a map of parts, which is stretched over its cut-out whatever that one's shape."""
_CELLS = GRID[0] * GRID[1]
_LEAST_GARMENT = 0.01
"""The share of the map under which a garment counts as missing, by eye."""


class Part(IntEnum):
    OTHER = 0
    """Shoes, hats, whatever is carried, and the space around the person."""
    SKIN = 1
    HAIR = 2
    UPPER = 3
    """Shirts, jackets, coats and dresses."""
    LOWER = 4
    """Trousers, shorts and skirts."""


GARMENTS = {"upper": Part.UPPER, "lower": Part.LOWER}


def encode_parts(labels: Array) -> str:
    """From a (196, 98) array of `Part` values to about 1 kB of text: its bytes, deflated, in base 64."""
    return base64.b64encode(zlib.compress(labels.astype(np.uint8).tobytes(), 9)).decode()


def decode_parts(parts: str) -> Array:
    """The read-only (196, 98) uint8 map. Empty text is all `OTHER`. Raises ValueError if the text is no such map."""
    if not parts:
        return np.zeros(GRID[::-1], np.uint8)
    try:
        labels = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(parts), _CELLS + 1), np.uint8)
    except zlib.error as error:
        raise ValueError("The map of parts is damaged.") from error
    if len(labels) != _CELLS or labels.max() > max(Part):
        raise ValueError("The map of parts is damaged.")
    return labels.reshape(GRID[::-1])


def garments_in(parts: str) -> list[str]:
    """Which of `upper` and `lower` can be recoloured. Someone in a dress has only the first."""
    labels = decode_parts(parts)
    return [name for name, part in GARMENTS.items() if (labels == part).mean() >= _LEAST_GARMENT]


def moved_parts(parts: str, old: Box, new: Box) -> str:
    """The map for a cut-out whose box in its photo changed. What the old box did not cover is `OTHER`."""
    if not parts:
        return parts
    place = Transform.into(new, GRID).box(old)
    return encode_parts(warp(decode_parts(parts), place, Box(0, 0, *GRID), how=cv2.INTER_NEAREST))


def _checked(parts: str) -> str:
    decode_parts(parts)
    return parts


Parts = Annotated[str, Field(max_length=2 * _CELLS), AfterValidator(_checked)]
"""What `encode_parts` gives, or nothing for a cut-out that has not been parsed."""
_Channel = Annotated[float, Field(ge=0, le=1)]
Dye = tuple[_Channel, _Channel, _Channel]
"""sRGB from 0 to 1: a garment's typical colour in the cut-out, before the person is lit for their new place."""


class Outfit(Frozen):
    """New colours for a person's clothes. A garment with None keeps its own."""

    parts: Parts
    upper: Dye | None = None
    lower: Dye | None = None
