"""What each format's reader gives to `photo.decode`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from compositor.core.deep import Deep
from compositor.core.geometry import Array, Size


class UnsupportedError(Exception):
    """The file is sound, but holds something that we cannot read. The message is for the user."""


class Frame(NamedTuple):
    image: Image.Image
    """Loaded, but not turned upright. It carries the file's tags, and the ICC profile that describes its values."""
    notes: tuple[str, ...] = ()
    deep: Deep | None = None
    """Not turned upright either."""


class Header(NamedTuple):
    """A file's first frame, before any pixel is read."""

    size: Size
    samples: int
    """How many values `load` will hold, over all channels."""
    load: Callable[[], Frame]
    load_depth: Callable[[], Array] | None = None
    """For a file of floats: reads it as a depth pass, (H, W)."""


def only_channel(samples: Array) -> Array:
    """(H, W) from (H, W, channels) that are one depth, perhaps repeated as red, green and blue, and with alpha."""
    if samples.shape[-1] >= 3 and not all(np.array_equal(samples[..., 0], samples[..., i], True) for i in (1, 2)):
        raise UnsupportedError("The depth pass is a colour picture. It must hold one distance for each pixel.")
    return samples[..., 0]
