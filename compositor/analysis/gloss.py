"""How strongly and how roughly wet or polished ground reflects, measured from what it already mirrors."""

from typing import NamedTuple

import cv2
import numpy as np

from compositor.analysis.prediction import trait
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.surfaces import ground_of, surfaces
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.render.colour import luma

_ROWS = 120
"""The photo is resized to this height, in pixels, before it is measured."""
_DEPTH = 14
"""How many rows below the foot of a wall or of furniture are compared with those above it."""
_BLURS = np.array([0.5, 1, 2, 4])
"""The Gaussian sigmas that are tried for the reflection's blur, in pixels at that height."""
_USUAL = 0.22, 0.025
"""The strength and roughness where little can be measured. By eye."""
_LEAST_COLUMNS = 12
_GLOSSY = (0.2, 0.45)
"""The probabilities between which a reflection fades in. By eye, on the tuning photos."""


class Gloss(NamedTuple):
    """The `reflection` and `roughness` of a `Light`."""

    strength: float
    """The share of a thing's brightness that shows in the ground at its foot."""
    roughness: float
    """The blur of that, as a share of the height of what is reflected."""


def gloss_at(scene: Scene, box: Box) -> float:
    """From 0 to 1: how surely the ground below someone in this box of the view is wet or polished."""
    glossy = trait(scene, "glossy")
    below = Box(box.x0, box.y1 - 0.05 * box.height, box.x1, box.y1 + 0.3 * box.height)
    cells = Transform.between(scene.size, size_of(glossy)).box(below).crop(glossy)
    return float(np.interp(cells.mean(), _GLOSSY, [0, 1])) if cells.size else 0


def gloss(scene: Scene) -> Gloss:
    """How the photo's glossy ground reflects. Measured once, and stored with the scene."""

    def measure() -> Arrays:
        size = (max(round(_ROWS * scene.size[0] / scene.size[1]), 1), _ROWS)
        ground = resize(ground_of(surfaces(scene)), size) > 0.5
        glossy = resize(trait(scene, "glossy"), size) > _GLOSSY[0]
        return {"gloss": np.round(mirror_fit(luma(resize(scene.view, size).astype(np.float32)), ground, glossy), 3)}

    return Gloss(*scene.derived("gloss", measure)["gloss"].tolist())


def mirror_fit(brightness: Array, ground: Array, glossy: Array) -> Gloss:
    """Fit a `Gloss` by regressing the glossy ground below each upright thing on that thing's mirror image.

    `brightness` is (H, W) float32 from 0 to 255; `ground` and `glossy` are (H, W) bool. The less the fit explains, the
    nearer the result is to the usual gloss.
    """
    # In each column, the first row of the lowest stretch of ground that has something standing on it.
    starts = ground[1:] & ~ground[:-1]
    bases = len(ground) - 1 - starts[::-1].argmax(0)
    columns = np.flatnonzero(starts.any(0) & (bases > _DEPTH + 2) & (bases < len(ground) - _DEPTH - 2))
    steps = np.arange(2, _DEPTH + 2)[:, None]
    columns = columns[(ground & glossy)[bases[columns] + steps, columns].mean(0) > 0.7]
    if len(columns) < _LEAST_COLUMNS:
        return Gloss(*_USUAL)
    above, below = (brightness[bases[columns] + sign * steps, columns] for sign in (-1, 1))

    def detail(values: Array, sigma: float) -> Array:
        """The values blurred by `sigma` and flattened, without broad changes, which come from lighting."""
        return (cv2.GaussianBlur(values, (0, 0), sigma) - cv2.GaussianBlur(values, (0, 0), 12)).ravel()

    seen = detail(below, _BLURS[0])
    mirrored = [detail(above, sigma) for sigma in _BLURS]
    slopes = np.array([one @ seen / (one @ one + 1e-6) for one in mirrored])
    explained = slopes.clip(0) * [one @ seen / (seen @ seen + 1e-6) for one in mirrored]
    best = int(explained.argmax())
    trust = min(2 * explained[best], 1)
    measured = np.array([np.clip(slopes[best], 0.08, 0.6), 0.2 * _BLURS[best] / _DEPTH])
    return Gloss(*(trust * measured + (1 - trust) * np.array(_USUAL)).tolist())
