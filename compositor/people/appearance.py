"""Describes a cut-out by itself, without its photo: DINOv2 features, and a fingerprint for finding duplicates."""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, Size, resize, size_of

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

APPEARANCE = "appearance-dinov2-small-1"
FINGERPRINT_BITS = 512
NEAR = 100
"""Fingerprints that differ in no more bits than this are of one cut-out. Two starter people differ in 171 or more."""
_PATCH = 14
_CANVAS = (10 * _PATCH, 18 * _PATCH)
_FILL = 0.94
"""The share of the canvas's width or height that the cut-out spans, by eye."""
_BANDS = 3
_GREY = 127


class Appearance(NamedTuple):
    vector: Array
    """(384,), of length 1: for finding similar people."""
    features: Array
    """For the tagger: the class token, and the mean patch of the person's top, middle and bottom."""


def appearance(networks: "Networks", rgba: Array) -> Appearance:
    """The features of an (H, W, 4) uint8 cut-out, shown to DINOv2 on grey."""
    canvas = centred(rgba, _CANVAS)
    tokens = networks.dino.tokens(np.ascontiguousarray(canvas[..., :3]))
    weights = resize(canvas[..., 3], (_CANVAS[0] // _PATCH, _CANVAS[1] // _PATCH)).reshape(_BANDS, -1, 1) + 1e-3
    bands = (tokens[1:].reshape(_BANDS, -1, tokens.shape[1]) * weights).sum(1) / weights.sum(1)
    return Appearance(tokens[0] / np.linalg.norm(tokens[0]), np.concatenate([tokens[0], *bands]).astype(np.float32))


def fingerprint(rgba: Array) -> str:
    """The signs of the lowest frequencies of a cut-out's brightness, colour and shape, as 0s and 1s.

    It survives resizing, re-saving and a slightly different outline, needs no network, and cannot give pixels back.
    """
    solid = Box.around(rgba[..., 3] > 127).crop(rgba)
    red, green, blue, alpha = on_grey(solid if solid.size else rgba, (32, 64)).astype(np.float32).transpose(2, 0, 1)
    layers = [(red + green + blue - 3 * _GREY, 32), (red - green, 8), (blue - green, 8), (alpha, 16)]
    signs = np.concatenate([cv2.dct(layer)[:rows, :8].ravel() > 0 for layer, rows in layers])
    return "".join(map(str, signs.astype(int)))


def centred(rgba: Array, size: Size) -> Array:
    """The cut-out `on_grey`, in its own proportions, in the middle of a canvas of this size."""
    scale = _FILL * min(np.divide(size, size_of(rgba)))
    width, height = (max(round(side * scale), 1) for side in size_of(rgba))
    canvas = np.full((*size[::-1], 4), (_GREY, _GREY, _GREY, 0), np.uint8)
    place = Box.from_xywh((size[0] - width) // 2, (size[1] - height) // 2, width, height)
    place.crop(canvas)[:] = on_grey(rgba, (width, height))
    return canvas


def on_grey(rgba: Array, size: Size) -> Array:
    """The cut-out resized and blended over mid-grey, with its alpha kept: (h, w, 4) uint8."""
    small = resize(cv2.cvtColor(np.ascontiguousarray(rgba), cv2.COLOR_RGBA2mRGBA), size)
    small[..., :3] = np.minimum(small[..., :3] + (255 - small[..., 3:].astype(int)) // 2, 255)
    return small
