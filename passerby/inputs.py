"""Turns the paths, PIL images and arrays that callers give into photos and masks."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from compositor.core.geometry import Array, Size
from compositor.core.photo import MAX_PIXELS, MAX_SIDE, Photo, PhotoError, from_image, read
from compositor.editing.masked import brightness

FilePath = str | os.PathLike[str]
PhotoLike = FilePath | Image.Image | Array


def photo_from(given: PhotoLike) -> Photo:
    """A photo that shares no memory with what was given."""
    if isinstance(given, str | os.PathLike):
        try:
            return read(Path(given))
        except PhotoError as error:
            raise PhotoError(f"{given}: {error}") from error
    if isinstance(given, Image.Image):
        return _from_image(given)
    if isinstance(given, np.ndarray):
        return _from_array(given)
    raise TypeError(f"A photo is a path, a PIL image or a NumPy array, not {type(given).__name__}.")


def mask_from(given: PhotoLike, size: Size) -> Array:
    """(H, W) uint8 brightness. In an array that holds only 0 and 1, or bools, 1 is white."""
    if isinstance(given, np.ndarray) and np.isin(given, (0, 1)).all():
        given = given.astype(np.uint8) * np.uint8(255)
    return brightness(photo_from(given), size)


def _from_array(array: Array) -> Photo:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in {(), (3,), (4,)}:
        raise PhotoError(f"The array must be uint8 (H, W), (H, W, 3) or (H, W, 4), not {array.dtype} {array.shape}.")
    return _from_image(Image.fromarray(array))


def _from_image(image: Image.Image) -> Photo:
    if not (0 < image.width * image.height <= MAX_PIXELS and max(image.size) <= MAX_SIDE):
        raise PhotoError(f"The photo is empty, or over {MAX_PIXELS // 10**6} megapixels or {MAX_SIDE:,} pixels a side.")
    if image.mode.startswith(("I", "F")):
        raise PhotoError(f"The image has the mode {image.mode}. Give it with 8 bits a channel, or give its path.")
    try:
        image.load()
    except OSError as error:
        raise PhotoError(f"The image is truncated or damaged ({error}).") from error
    return from_image(image)
