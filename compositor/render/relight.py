"""Replaces the shading that a cut-out had in its own photo with that of the picture's light."""

import cv2
import numpy as np

from compositor.core.document import Person
from compositor.core.geometry import Array, resize, shrink, size_of
from compositor.render.body import facing_light, normals
from compositor.render.colour import luma
from compositor.render.stage import Stage, towards_light

_RIM = 0.35
"""How far towards white the outline goes where a low sun stands behind it. By eye."""
_FOLD = 0.025
"""The sigma of `Look.clarity`, in heights of the person."""
_FOLD_DETAIL = 80
_DEEPEST_FOLD = 0.5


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
    surface = normals(alpha)
    sun = stage.sun_on(person)
    to_light = towards_light(light.direction, light.length)
    lit = facing_light(surface, to_light)
    lit -= (lit * alpha).sum() / max(alpha.sum(), 1e-6)
    own = person.look.side_light * (-1 if person.flip else 1) * surface[..., 0]
    from_sky, from_sun = light.modelling
    # What is in the sun differs from what is in the shade as the ground does.
    shadow = np.log(1 - light.strength * (1 - np.array(light.tint, np.float32)) + 0.02)
    hue = shadow / luma(shadow) if sun else 1
    change = lit[..., None] * ((1 - sun) * from_sky + sun * from_sun * hue) - own[..., None]
    change = change + np.linspace(-0.5, 0.5, len(alpha))[:, None, None] * person.look.bounce
    if person.look.clarity:
        change += light.folds * person.look.clarity * _folds(colour, alpha)[..., None]
    gain = np.exp(light.relight * change, dtype=np.float32)
    # Bright parts approach white and never clip, as in a camera's tone curve.
    colour = colour * gain / (1 + colour**3 * (gain - 1).clip(0))
    if behind := sun * light.relight * max(-float(to_light[2]), 0):
        edge = (1 - surface[..., 2]) ** 2 * (surface[..., :2] @ to_light[:2] + 0.2).clip(0, 1)
        colour += (_RIM * behind * 2 * edge).clip(0, 1)[..., None] * (np.sqrt(colour) - colour + 0.15)
    return colour.clip(0, 1)


def _folds(colour: Array, alpha: Array) -> Array:
    """(h, w): how much brighter each pixel is than the body around it, in log units, up to a limit."""
    level = np.log(luma(colour) + 0.04)
    sums = cv2.GaussianBlur(shrink(np.dstack([level * alpha, alpha]), _FOLD_DETAIL), (0, 0), _FOLD * _FOLD_DETAIL)
    around = resize(sums[..., 0] / (sums[..., 1] + 1e-4), size_of(alpha))
    return _DEEPEST_FOLD * np.tanh((level - around) / _DEEPEST_FOLD)
