"""Draws one person, at the photo's resolution."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np

from compositor.document import Person
from compositor.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.photo import from_srgb
from compositor.render.colour import recolour

_CRISPEST = 2.5
"""An enlarged matte's edge is steepened by up to this factor, or it would show as a halo."""


class Layer(NamedTuple):
    window: Box
    """Whole pixels of the photo."""
    alpha: Array
    """(h, w) uint8."""
    colour: Array
    """(h, w, 3) uint8, not premultiplied, in the photo's colour space."""


def person_layer(person: Person, cutout: Array, size: Size, profile: bytes | None, white: bool) -> Layer | None:
    """None if the person is outside the photo."""
    look = person.look
    window = person.box.padded(1 + 3 * look.blur, 1 + 3 * look.blur).snapped(size)
    if not window.area:
        return None
    source = (cutout[:, ::-1] if person.flip else cutout).astype(np.float32) / 255
    source[..., :3] = recolour(source[..., :3], look.colour) * source[..., 3:]
    scale = person.height / len(source)
    drawn = _warp(source, person.box, window)
    if look.blur:
        drawn = cv2.GaussianBlur(drawn, (0, 0), look.blur, borderType=cv2.BORDER_CONSTANT)
    alpha = drawn[..., 3]
    colour = drawn[..., :3] / np.maximum(drawn[..., 3:], 1e-3)
    if look.sharpen:
        soft = cv2.GaussianBlur(drawn, (0, 0), max(scale, 1))
        colour += look.sharpen * (colour - soft[..., :3] / np.maximum(soft[..., 3:], 1e-3))
    if scale > 1 and not look.blur:
        alpha = (alpha - 0.5) * min(scale**0.6, _CRISPEST) + 0.5
    if look.grain:
        random = np.random.default_rng(zlib.crc32(person.segment.encode()))
        colour += look.grain * random.standard_normal((*alpha.shape, 1), np.float32)
    return Layer(window, to_bytes(alpha), from_srgb(to_bytes(np.ones_like(colour) if white else colour), profile))


def to_bytes(values: Array) -> Array:
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _warp(source: Array, box: Box, window: Box) -> Array:
    """The pixels of `window`, with `source` stretched over `box` to a fraction of a pixel."""
    if box.height < len(source):
        source = resize(source, (max(round(box.width), 1), max(round(box.height), 1)))
    to_source = Transform.into(box, size_of(source))
    # OpenCV puts pixel centres at whole numbers.
    x, y = to_source.point((window.x0 + 0.5, window.y0 + 0.5))
    matrix = np.array([[to_source.sx, 0, x - 0.5], [0, to_source.sy, y - 0.5]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, matrix, (int(window.width), int(window.height)), flags=flags)
