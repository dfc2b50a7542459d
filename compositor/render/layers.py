"""Draws one person, at the photo's resolution."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from compositor.core.document import Person, Style
from compositor.core.geometry import Array, Box, Size, warp
from compositor.core.photo import from_srgb
from compositor.render.colour import recolour

_CRISPEST = 2.5
"""An enlarged matte's edge is steepened by up to this factor, or it would show as a halo."""
_SMALL = 400
_FILLS = {"white": 1.0, "dark": 0.14}


class Layer(NamedTuple):
    window: Box
    """Whole pixels of the photo."""
    alpha: Array
    """(h, w) uint8."""
    colour: Array
    """(h, w, 3) uint8, not premultiplied, in the photo's colour space."""

    @property
    def rgba(self) -> Array:
        return np.dstack([self.colour, self.alpha])


def styled(person: Person, style: Style) -> Person:
    if style != "translucent":
        return person
    return person.but(retouch=person.retouch.but(opacity=0.55 * person.retouch.opacity))


def tinted(person: Person, cutout: Array, style: Style) -> Array:
    """(h, w, 4) float32 sRGB with straight alpha: the cut-out, flipped and in the person's colours."""
    source = (cutout[:, ::-1] if person.flip else cutout).astype(np.float32) / 255
    colour = _FILLS[style] if style in _FILLS else recolour(source[..., :3], person.look.colour)
    gain = 2 ** (person.retouch.exposure / 2.2) * (1 + person.retouch.warmth * np.array([0.15, 0, -0.2], np.float32))
    source[..., :3] = np.minimum(colour * gain, 1)
    return source


def person_layer(person: Person, cutout: Array, style: Style, size: Size, profile: bytes | None) -> Layer | None:
    """None if the person is outside the photo."""
    look, smear = person.look, round(person.retouch.motion * person.height) | 1
    window = person.box.padded(1 + 3 * look.blur + smear // 2, 1 + 3 * look.blur).snapped(size)
    if not window.area:
        return None
    source = tinted(person, _reduced(cutout, person.height), style)
    source[..., :3] *= source[..., 3:]
    scale = person.height / len(source)
    drawn = warp(source, person.box, window)
    if look.blur:
        drawn = cv2.GaussianBlur(drawn, (0, 0), look.blur, borderType=cv2.BORDER_CONSTANT)
    if smear > 1:
        drawn = cv2.blur(drawn, (smear, 1))
    alpha, colour = drawn[..., 3], _straight(drawn)
    if look.sharpen:
        colour += look.sharpen * (colour - _straight(cv2.GaussianBlur(drawn, (0, 0), max(scale, 1))))
    if scale > 1 and not look.blur and smear == 1:
        alpha = (alpha - 0.5) * min(scale**0.6, _CRISPEST) + 0.5
    if look.grain and style not in _FILLS:
        random = np.random.default_rng(zlib.crc32(person.segment.encode()))
        colour += look.grain * random.standard_normal((*alpha.shape, 1), np.float32)
    return Layer(window, to_bytes(alpha.clip(0, 1) * person.retouch.opacity), from_srgb(to_bytes(colour), profile))


def _reduced(cutout: Array, height: float) -> Array:
    """A cut-out of many megapixels, brought near the size at which it is drawn before it is coloured."""
    times = int(len(cutout) / max(1.5 * height, _SMALL))
    if times < 2:
        return cutout
    size = (max(round(cutout.shape[1] / times), 1), round(len(cutout) / times))
    return np.asarray(Image.fromarray(cutout).resize(size, Image.Resampling.BOX))


def to_bytes(values: Array) -> Array:
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _straight(premultiplied: Array) -> Array:
    return premultiplied[..., :3] / np.maximum(premultiplied[..., 3:], 1e-3)
