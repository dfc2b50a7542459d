"""What each format's reader gives to `photo.decode`."""

from collections.abc import Callable
from typing import NamedTuple

from PIL import Image

from compositor.core.geometry import Size


class UnsupportedError(Exception):
    """The file is sound, but holds something that we cannot read. The message is for the user."""


class Frame(NamedTuple):
    image: Image.Image
    """Loaded, but not turned upright. It carries the file's tags, and the ICC profile that describes its values."""
    notes: tuple[str, ...] = ()


class Header(NamedTuple):
    """A file's first frame, before any pixel is read."""

    size: Size
    samples: int
    """How many values `load` will hold, over all channels."""
    load: Callable[[], Frame]
