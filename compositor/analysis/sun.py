"""The photo's main light, which ground it reaches, and the colour of its shadows."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from compositor.analysis.prediction import prediction, trait
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.surfaces import ground_of, surfaces
from compositor.core.filters import guided
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.core.light import Rgb
from compositor.render.colour import luma

_USUAL_SHADOW = np.array([0.46, 0.49, 0.56])
"""Shaded over sunlit ground, in encoded sRGB."""
_ENOUGH_EDGE = 150
"""With this many pixels along the edges of shadows, their own colour counts as much as the usual one. By eye."""
_SHADE_ODDS = 8
"""By eye, on the tuning photos."""
_LEAST_STEP = 0.3
"""Shade is at least this much darker than sunlit ground, in log units. By eye."""
_SOME_SUN = 0.01
"""The share of a photo that must be sunlit ground for shade to be checked against it."""
_CERTAIN = 1000
"""The `certainty` of a known direction."""
_NEIGHBOURHOOD = 7
"""The sigma, in pixels at half the view's size, within which lit and shaded ground are taken to be of one material."""


class MainLight(NamedTuple):
    """The sun; or without it, the brightest part of the sky, or a room's main window or lamp."""

    sun: float
    """The probability of direct sunlight."""
    direction: float
    """Where its shadows fall on the ground, in degrees: 0 to the right, 90 towards the camera."""
    certainty: float
    """The von Mises concentration of `direction`. At 2, the error is under 45° two times in three."""
    length: float
    """A shadow's length, over the height of what casts it."""

    @property
    def is_sunny(self) -> bool:
        return self.sun > 0.5


def main_light(scene: Scene) -> MainLight:
    """The known sun, or else the scene network's estimate of the light."""
    if sun := scene.known.sun:
        return MainLight(1, sun.direction, _CERTAIN, sun.length)
    found = prediction(scene)
    right, near = found["direction"].tolist()
    direction = math.degrees(math.atan2(near, right))
    return MainLight(float(found["sun"]), direction, math.hypot(right, near), math.exp(found["log_length"]))


def sunniness(scene: Scene) -> float:
    """The probability of direct sunlight."""
    return main_light(scene).sun


def shade(scene: Scene) -> Array:
    """(H, W) float32 over the view: 1 on ground that the sun does not reach. All 0 in a photo without sun."""
    return _shadows(scene)["shade"].astype(np.float32) / 255


def shadow_colour(scene: Scene) -> Rgb:
    """The red, green and blue, from 0 to 1, that the sun's shadows multiply the ground's encoded colour by."""
    red, green, blue = _shadows(scene)["colour"].tolist()
    return red, green, blue


def sunlit(scene: Scene, box: Box) -> float:
    """For someone in this box of the view: 1 if the ground at their feet is in the sun, 0 if it is all shaded."""
    feet = Box(*box.foot, *box.foot).padded(0.25 * box.height, 0.05 * box.height + 1).crop(_shadows(scene)["shade"])
    return float(np.interp(feet.mean() / 255, [0.3, 0.7], [1, 0])) if feet.size else 1


def _shadows(scene: Scene) -> Arrays:
    """`shade`, (H, W) uint8 over the view, and the (3,) `colour` of shadows. Measured once, and stored."""

    def measure() -> Arrays:
        if not main_light(scene).is_sunny:
            return {"shade": np.zeros(scene.size[::-1], np.uint8), "colour": _USUAL_SHADOW}
        colours = np.log(cv2.GaussianBlur(scene.view, (0, 0), 0.8).astype(np.float32) + 4)
        ground = resize(ground_of(surfaces(scene)), scene.size) > 0.6
        brightness = luma(colours)
        likely = guided(resize(_shade_chances(scene), scene.size), brightness, 14, 0.08)
        shaded = (0.5 + 3 * (likely - 0.5)).clip(0, 1) * ground
        if (lit := ground & (likely < 0.3)).mean() > _SOME_SUN:
            darker = np.median(brightness[lit]) - cv2.GaussianBlur(brightness, (0, 0), 1.5)
            shaded *= np.interp(darker, [0, _LEAST_STEP], [0, 1])
        colour = _step_across_edges(colours, shaded > 0.9, ground & (shaded < 0.1))
        return {"shade": (255 * shaded).astype(np.uint8), "colour": colour.round(3)}

    return scene.derived("shadows", measure)


def _shade_chances(scene: Scene) -> Array:
    """(rows, columns): the network's, with their odds raised. The real photos with labels of shade have none."""
    chances = trait(scene, "shade")
    return _SHADE_ODDS * chances / (1 + (_SHADE_ODDS - 1) * chances)


def _step_across_edges(colours: Array, shaded: Array, lit: Array) -> Array:
    """(3,): the RGB ratio of shaded ground to the lit ground beside it, from (H, W, 3) log colours and bool masks."""
    half = tuple(max(side // 2, 1) for side in size_of(colours))
    with_ones = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
    means = []
    supports = []
    for mask in (shaded, lit):
        weighted = cv2.copyTo(with_ones, mask.view(np.uint8))
        nearby = cv2.GaussianBlur(resize(weighted, (half[0], half[1])), (0, 0), _NEIGHBOURHOOD)
        means.append(nearby[..., :3] / (nearby[..., 3:] + 1e-6))
        supports.append(nearby[..., 3])
    steps = (means[0] - means[1])[np.minimum(*supports) > 0.2]
    # A step that is slight, or brightest in red, is a change of material and no shadow.
    steps = steps[(luma(steps) < -_LEAST_STEP) & (steps[:, 2] > steps[:, 0] - 0.1)]
    if not len(steps):
        return _USUAL_SHADOW
    trust = len(steps) / (len(steps) + _ENOUGH_EDGE)
    return np.exp(trust * np.median(steps, 0) + (1 - trust) * np.log(_USUAL_SHADOW)).clip(0.1, 0.9)
