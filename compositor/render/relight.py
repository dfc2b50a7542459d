"""Replaces the shading that a cut-out had in its own photo with that of the picture's light."""

import cv2
import numpy as np

from compositor.core.document import Person
from compositor.core.geometry import Array, Size, resize, shrink, size_of
from compositor.core.relief import Relief, decode_relief
from compositor.render.body import facing_light, normals
from compositor.render.colour import luma
from compositor.render.stage import Stage, towards_light

_RIM = 0.35
"""How far towards white the outline goes where a low sun stands behind it. By eye."""
_FOLD = 0.025
"""The sigma of `Look.clarity`, in heights of the person."""
_FOLD_DETAIL = 80
_DEEPEST_FOLD = 0.5
_SUN_OVER_SKY = 8
_CAMERA_CURVE = 0.6
"""Encoded brightness goes as this power of the light. This and the sun's strength were chosen by blind ranking."""
_FROM_ABOVE = 0.35
_FROM_THE_SIDE = 0.45


def relit(rgba: Array, person: Person, stage: Stage) -> Array:
    """(h, w, 3) from 0 to 1: the colours of `styles.tinted`'s (h, w, 4) result under the stage's light.

    The body's mean brightness stays, since the person's colour transform has set that. Hue changes only by the
    difference between sunlight and skylight.
    """
    light = stage.light
    colour = rgba[..., :3]
    alpha = rgba[..., 3]
    if not (light and light.relight) or person.look.side_light is None:
        return colour
    sun = stage.sun_on(person)
    to_light = towards_light(light.direction, light.length)
    # What is in the sun differs from what is in the shade as the ground does.
    shadow = np.log(1 - light.strength * (1 - np.array(light.tint, np.float32)) + 0.02)
    hue = shadow / luma(shadow) if sun else 1
    if person.look.relief:
        surface, lit, own = _by_relief(person, size_of(alpha), sun, to_light)
        own = _centred(own, alpha)
        strength = hue
    else:
        surface = normals(alpha)
        lit = facing_light(surface, to_light)
        own = person.look.side_light * (-1 if person.flip else 1) * surface[..., 0]
        from_sky, from_sun = light.modelling
        strength = (1 - sun) * from_sky + sun * from_sun * hue
    change = np.moveaxis(_centred(lit, alpha) * np.full(3, strength, np.float32)[:, None, None] - own, 0, -1)
    change += np.linspace(-0.5, 0.5, len(alpha), dtype=np.float32)[:, None, None] * np.array(
        person.look.bounce, np.float32
    )
    if clarity := light.folds * person.look.clarity + (light.folds - 1) * person.look.own_clarity:
        change += clarity * _folds(colour, alpha)[..., None]
    gain = np.exp(light.relight * change)
    # Bright parts approach white and never clip, as in a camera's tone curve.
    if person.look.relief:
        # Its light is strong enough to turn pale skin yellow, unless the channels are held back together.
        colour = colour * gain / _shoulder(colour.max(-1, keepdims=True), gain.max(-1, keepdims=True))
        colour /= colour.max(-1, keepdims=True).clip(1)
    else:
        colour = colour * gain / _shoulder(colour, gain)
    if behind := sun * light.relight * max(-float(to_light[2]), 0):
        edge = (1 - surface[..., 2]) ** 2 * (surface[..., :2] @ to_light[:2] + 0.2).clip(0, 1)
        colour += (_RIM * behind * 2 * edge).clip(0, 1)[..., None] * (np.sqrt(colour) - colour + 0.15)
    return colour.clip(0, 1)


def _by_relief(person: Person, size: Size, sun: float, to_light: Array) -> tuple[Array, Array, Array]:
    """At this size: the (h, w, 3) normals, and the (h, w) log brightness under the new light and under their own."""
    relief = decode_relief(person.look.relief)
    if person.flip:
        relief = Relief(*(part[:, ::-1] for part in relief._replace(right=-relief.right)))
    right, up, openness, own = (resize(np.ascontiguousarray(part), size) for part in relief)
    surface = np.dstack([right, up, np.sqrt((1 - right**2 - up**2).clip(0))])
    facing = surface @ to_light
    sky = skylight(openness.clip(0.1, 1)) * (1 + _FROM_ABOVE * up + (1 - sun) * _FROM_THE_SIDE * facing)
    # Cloth is rough, so its shadow sets in abruptly.
    direct = ((facing - 0.12) * 5).clip(0, 1) * (0.35 + 0.65 * facing.clip(0)) * openness.clip(0.1, 1)
    return surface, _CAMERA_CURVE * np.log(sky + sun * _SUN_OVER_SKY * direct), own


def skylight(openness: Array) -> Array:
    """The linear light that reaches a surface of this `Relief.openness`. Some always bounces in."""
    return 0.12 + 0.88 * openness**1.3


def _shoulder(level: Array, gain: Array) -> Array:
    return 1 + level * level * level * (gain - 1).clip(0)


def _centred(values: Array, alpha: Array) -> Array:
    return values - (values * alpha).sum() / max(alpha.sum(), 1e-6)


def _folds(colour: Array, alpha: Array) -> Array:
    """(h, w): how much brighter each pixel is than the body around it, in log units, up to a limit."""
    level = np.log(luma(colour) + 0.04)
    sums = cv2.GaussianBlur(shrink(np.dstack([level * alpha, alpha]), _FOLD_DETAIL), (0, 0), _FOLD * _FOLD_DETAIL)
    around = resize(sums[..., 0] / (sums[..., 1] + 1e-4), size_of(alpha))
    return _DEEPEST_FOLD * np.tanh((level - around) / _DEEPEST_FOLD)
