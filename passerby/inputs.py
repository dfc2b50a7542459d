"""Turns the paths, PIL images and arrays that callers give into photos, masks and depth passes."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from compositor.core.depth_files import depth_from, read_depth
from compositor.core.geometry import Array, Size
from compositor.core.masks import Mask, ground_mask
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
    """(H, W) uint8 brightness, for a photo of just this size."""
    return brightness(_mask_photo(given), size)


def area_from(given: PhotoLike, size: Size, name: str) -> Mask:
    """The white part of a mask that has the shape of a photo of this size, at any resolution."""
    return ground_mask(_mask_photo(given), size, name)


def depth_pass_from(given: FilePath | Array, size: Size) -> Array:
    """From a file or an (h, w) array of metres to the picture that a document pins."""
    if isinstance(given, np.ndarray):
        return depth_from(given, size)
    try:
        return read_depth(Path(given), size)
    except PhotoError as error:
        raise PhotoError(f"{given}: {error}") from error


def _mask_photo(given: PhotoLike) -> Photo:
    """In an array that holds only 0 and 1, or bools, 1 is white."""
    if isinstance(given, np.ndarray) and np.isin(given, (0, 1)).all():
        given = given.astype(np.uint8) * np.uint8(255)
    return photo_from(given)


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
