"""Draws one person, at the photo's resolution."""

import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from compositor.core.document import Person, Style
from compositor.core.geometry import SHRINK_FIRST_BELOW, Array, Box, interleaved, resize, warp
from compositor.core.light import Look
from compositor.core.photo import from_srgb
from compositor.render.body import footing
from compositor.render.relight import relit
from compositor.render.stage import Stage
from compositor.render.styles import FILLS

Body = Callable[[float], Array]
"""From a height in pixels to a new array: `styles.tinted` of a person's cut-out, `reduced` to suit that height."""
_CRISPEST = 2.5
"""An enlarged matte's edge is steepened by up to this factor, or it would show as a halo."""
_MOST_BLUR = 0.01
"""The sigma, in heights of the person, at a sharpness of -1."""
_BLADES = 160
"""How many blades of grass stand side by side in a person's height: one in each centimetre."""


class Layer(NamedTuple):
    """Pixels to paint over a window of the photo."""

    window: Box
    """Whole pixels of the photo."""
    alpha: Array
    """(h, w) uint8."""
    colour: Array
    """(h, w, 3) uint8, not premultiplied, in the photo's colour space."""

    @property
    def rgba(self) -> Array:
        """(h, w, 4) uint8, with straight alpha."""
        return np.dstack([self.colour, self.alpha])


def outline(person: Person, cutout: Array, box: Box) -> Array:
    """(h, w) float32 from 0 to 1: the cut-out's alpha, flipped as the person is, at about the size of `box`."""
    alpha = cv2.extractChannel(cutout, 3)
    alpha = cv2.flip(alpha, 1) if person.flip else alpha
    return resize(alpha, (max(round(box.width), 2), max(round(box.height), 2))) / np.float32(255)


def body_span(person: Person, stage: Stage) -> Box:
    """The part of the photo that a person's own layer may touch."""
    blur, smear = _blurs(person)
    lean = stage.camera.lean_at(person.foot, stage.size)
    return person.box.padded(1 + 3 * blur + smear // 2 + abs(lean) * person.height, 1 + 3 * blur)


def _blurs(person: Person) -> tuple[float, int]:
    """In pixels: the sigma of their blur, and the odd length of their sideways smear."""
    blur = math.hypot(person.look.blur, min(person.retouch.sharpness, 0) * _MOST_BLUR * person.height)
    return blur, round(person.retouch.motion * person.height) | 1


def person_layer(person: Person, body: Body, style: Style, stage: Stage, profile: bytes | None) -> Layer | None:
    """Draw a person from their `body`: relit, scaled, leaning, and blurred or sharpened.

    `profile` is the photo's ICC profile, or None for sRGB. Returns None if the person is outside the photo.
    """
    look = person.look
    blur, smear = _blurs(person)
    sharpen = max(look.sharpen + person.retouch.sharpness, 0)
    lean = stage.camera.lean_at(person.foot, stage.size)
    window = body_span(person, stage).snapped(stage.size)
    if not window.area:
        return None
    source = body(person.height)
    if style not in FILLS:
        source[..., :3] = relit(source, person, stage)
    seed = zlib.crc32(person.segment.encode())
    if person.footing:
        source[..., 3] *= _above_blades(source[..., 3], person.footing, seed)
    source = premultiplied(source)
    scale = person.height / len(source)
    drawn = warp(source, person.box, window, lean=lean)
    if blur:
        drawn = cv2.GaussianBlur(drawn, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
    if smear > 1:
        drawn = cv2.blur(drawn, (smear, 1))
    alpha = drawn[..., 3]
    colour = straight(drawn)
    if sharpen:
        soft = cv2.GaussianBlur(drawn, (0, 0), max(scale, 1))
        colour += sharpen * (colour - straight(soft))
        if scale <= 1:
            alpha = alpha + sharpen * (alpha - soft[..., 3])
    if scale > 1 and not blur and smear == 1:
        alpha = (alpha - 0.5) * min(scale**0.6, _CRISPEST) + 0.5
    if look.grain and style not in FILLS:
        colour += look.grain * np.random.default_rng(seed).standard_normal((*alpha.shape, 1), np.float32)
    return Layer(window, to_bytes(alpha.clip(0, 1) * person.retouch.opacity), from_srgb(to_bytes(colour), profile))


def _above_blades(alpha: Array, depth: float, seed: int) -> Array:
    """(h, w) from 0 to 1: what shows of a person whose shoes are `depth` heights deep in uneven ground.

    The photo's own grass or snow then shows through in front of them.
    """
    height, width = alpha.shape
    feet = footing(alpha)
    lumps = np.random.default_rng(seed).random((1, max(round(_BLADES * width / height), 2)), np.float32)
    blades = cv2.resize(lumps**2, (width, 1))[0]
    soles = cv2.dilate((feet.ground * feet.soles.any(0))[None], np.ones((1, round(0.06 * height) | 1)))[0]
    surface = np.where(soles > 0, soles - depth * height * (0.45 + 1.5 * blades), height)
    return ((surface - np.arange(height)[:, None]) / max(0.3 * depth * height, 1)).clip(0, 1)


def reduction(look: Look, own_rows: int, height: float) -> float:
    """How many times smaller a cut-out of `own_rows` is coloured and lit, to be drawn `height` pixels tall."""
    if look.oversampled:
        return max(int(own_rows / max(1.5 * height, look.rows)), 1)
    rows = max(math.ceil(height), look.rows)
    return own_rows / rows if rows < SHRINK_FIRST_BELOW * own_rows else 1


def reduced(cutout: Array, times: float) -> Array:
    """An (h, w, 4) uint8 cut-out, so many times smaller."""
    if times == 1:
        return cutout
    size = (max(round(cutout.shape[1] / times), 1), round(len(cutout) / times))
    if times % 1 == 0:
        return np.asarray(Image.fromarray(cutout).resize(size, Image.Resampling.BOX))
    # Pillow takes each pixel whole or not at all, which would alias here.
    return cv2.cvtColor(resize(cv2.cvtColor(cutout, cv2.COLOR_RGBA2mRGBA), size), cv2.COLOR_mRGBA2RGBA)


def to_bytes(values: Array) -> Array:
    """From floats of 0 to 1 to uint8, clipped and rounded."""
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def straight(rgba: Array) -> Array:
    """From (h, w, 4) premultiplied float RGBA to (h, w, 3) colours that are not premultiplied."""
    *colours, alpha = cv2.split(rgba)
    alpha = np.maximum(alpha, 1e-3)
    return cv2.merge([colour / alpha for colour in colours])


def premultiplied(rgba: Array) -> Array:
    """(h, w, 4) float RGBA, `interleaved`, with its colours multiplied by its alpha. The argument is changed too."""
    rgba[..., :3] *= rgba[..., 3:]
    return interleaved(rgba)
