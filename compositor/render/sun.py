"""Reads the sun from the photo. A wrong hard shadow is worse than none, so without evidence shadows stay soft."""

import math
from functools import cache

import cv2
import numpy as np

from compositor.document import Light
from compositor.geometry import Array, Box, resize
from compositor.networks import weights
from compositor.render.colour import luma
from compositor.render.light_features import sample, statistics
from compositor.render.shadow import foreshortening
from compositor.scene import Scene
from compositor.where.surfaces import PERSON, ground_of, surfaces
from compositor.where.survey import plane, standing_people

_ANGLES = np.radians(np.arange(0, 360, 7.5))
_STEPS = np.arange(0.2, 2.2, 0.05)
"""Distances along the ground from a person's feet, in their heights."""
_DARKER = 0.25
"""A streak is a shadow if its log brightness is this far below the ground on both sides."""
_SHADE = (0.04, 0.07, 0.14)


def sun_features(scene: Scene) -> Array:
    """The mean patch of the ground and of everything but people, and the statistics of their colours."""
    chances, patches = surfaces(scene), scene.patches.astype(np.float32)
    means = [np.tensordot(w, patches) / w.sum() for w in (ground_of(chances) + 1e-3, 1.001 - chances[..., PERSON])]
    colours = np.stack([sample(scene.view.reshape(-1, 3)), sample(scene.view[_ground_mask(scene)])])
    return np.concatenate([*means, statistics(colours)])


def sunniness(scene: Scene) -> float:
    """The probability of direct sunlight."""
    version = f"{weights.SUN.version}-{weights.GROUND.version}"
    logit = scene.once("sun", version, lambda: {"logit": np.array(np.append(sun_features(scene), 1) @ _probe())})[
        "logit"
    ]
    return 1 / (1 + math.exp(-float(logit)))


def sunlit(scene: Scene, box: Box) -> float:
    """1 where the ground at the feet is about as bright as the brighter ground at large, 0 where it is half that."""
    here = np.median(luma(Box(*box.foot, *box.foot).padded(0.2 * box.height, 0.04 * box.height + 1).crop(scene.view)))
    bright = np.percentile(luma(sample(scene.view[_ground_mask(scene)])), 80) * 255
    return float(np.interp(here / (bright + 1), [0.5, 0.75], [0, 1]))


def light_of(scene: Scene) -> Light:
    horizon = plane(scene).horizon
    in_photo, sun = scene.to_photo.point((0, horizon))[1], sunniness(scene)
    shade = np.round(sun * np.array(_SHADE), 3).tolist()
    soft = Light(horizon=in_photo, ambient=round(0.3 + 0.2 * sun, 2), tint=shade)
    if sun < 0.3 or not (people := standing_people(scene)):
        return soft
    brightness = np.log(cv2.GaussianBlur(luma(scene.view.astype(np.float32)), (0, 0), 1) + 8)
    brightness[~_ground_mask(scene)] = np.nan
    streaks = np.ma.masked_invalid([_streaks(brightness, person, horizon) for person in people])
    darkness = np.ma.average(streaks, 0, [person.height for person in people])
    start = darkness[:, :6]
    scores = np.where(np.ma.count(start, 1) >= 4, np.ma.filled(start.mean(1), 0), 0)
    best = int(scores.argmax())
    elsewhere = np.cos(_ANGLES - _ANGLES[best]) < 0.5
    if scores[best] < _DARKER or scores[elsewhere].max() > 0.6 * scores[best]:
        return soft
    # The shadow ends where the running sum of its darkness, less a toll for each step, peaks.
    end = int(np.cumsum(darkness[best].filled(0.3 * scores[best]) - 0.4 * scores[best]).argmax())
    return Light(
        horizon=in_photo,
        direction=round(math.degrees(_ANGLES[best]), 1),
        length=round(float(_STEPS[end]) + 0.15, 2),
        softness=0.018,
        strength=round(min(1.25 * (1 - math.exp(-scores[best])), 0.75), 2),
        ambient=0.15,
        tint=_SHADE,
    )


def _streaks(brightness: Array, person: Box, horizon: float) -> Array:
    """(angles, steps): how much darker the ground is along each ray from the feet than on both sides of it."""
    squash = foreshortening(person.y1, horizon, max(brightness.shape))
    along = np.exp(1j * _ANGLES)[:, None]

    def look(aside: float) -> Array:
        offsets = along * (_STEPS + 1j * aside) * person.height
        x, y = person.foot[0] + offsets.real, person.y1 - 0.02 * person.height + squash * offsets.imag
        return cv2.remap(brightness, x.astype(np.float32), y.astype(np.float32), cv2.INTER_NEAREST, borderValue=np.nan)

    return np.minimum(look(-0.3), look(0.3)) - look(0)


def _ground_mask(scene: Scene) -> Array:
    """(H, W) bool. In a photo without ground, the likeliest pixels."""
    ground = resize(ground_of(surfaces(scene)), scene.size)
    return ground >= min(0.5, ground.max())


@cache
def _probe() -> Array:
    return weights.SUN.read()[0]["probe"]
