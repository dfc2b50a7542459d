"""The shape of a cut-out's body and the light that it came with, as a document keeps them."""

import base64
import io
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from compositor.core.geometry import Array

_QUALITY = 80


class Relief(NamedTuple):
    """Each map is (h, w) float32 from -1 to 1, and spans the unflipped cut-out."""

    right: Array
    up: Array
    """These two are parts of the surface's unit normal. The third points at the camera."""
    openness: Array
    """The share of the light from all around that the body itself does not block."""
    shading: Array
    """How much brighter their own photo's light made each place than the mean, in log units."""


def encode_relief(relief: Relief) -> str:
    """About 4 kB of text: the maps side by side as a grey JPEG, in base 64."""
    content = io.BytesIO()
    levels = np.rint(127.5 * (np.hstack(relief).clip(-1, 1) + 1)).astype(np.uint8)
    Image.fromarray(levels).save(content, "JPEG", quality=_QUALITY, optimize=True)
    return base64.b64encode(content.getvalue()).decode()


@lru_cache(64)
def decode_relief(text: str) -> Relief:
    levels = np.asarray(Image.open(io.BytesIO(base64.b64decode(text))), np.float32)
    return Relief(*np.hsplit(levels / 127.5 - 1, len(Relief._fields)))
