"""Tells sunlight from soft light, and finds the photo's own shadows, with two linear probes on DINOv2's patches."""

from functools import cache

import numpy as np

from compositor.analysis.light_features import sample, statistics
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.surfaces import PERSON, ground_of, surfaces
from compositor.core.geometry import Array, Box, resize
from compositor.networks import weights
from compositor.render.colour import luma

LIKELIEST = 8
"""A photo is as sunny as this many of its most shadow-like patches of ground."""


def sun_features(scene: Scene) -> Array:
    """The mean patch of the ground and of everything but people, and the statistics of their colours."""
    chances, patches = surfaces(scene), scene.patches.astype(np.float32)
    means = [np.tensordot(w, patches) / w.sum() for w in (ground_of(chances) + 1e-3, 1.001 - chances[..., PERSON])]
    colours = np.stack([sample(scene.view.reshape(-1, 3)), sample(scene.view[ground_mask(scene)])])
    return np.concatenate([*means, statistics(colours)])


def sunniness(scene: Scene) -> float:
    """The probability of direct sunlight."""
    return float(_read(scene)["sun"])


def shadow_patches(scene: Scene) -> Array:
    """(rows, columns): the probability that a patch shows a shadow cast on the ground."""
    return _read(scene)["shadows"]


def sunlit(scene: Scene, box: Box) -> float:
    """1 where the ground at the feet is about as bright as the brighter ground at large, 0 where it is half that."""
    feet = Box(*box.foot, *box.foot).padded(0.2 * box.height, 0.04 * box.height + 1).crop(scene.view)
    return float(np.interp(np.median(luma(feet)) / _read(scene)["bright"], [0.5, 0.75], [0, 1])) if feet.size else 1


def ground_patches(scene: Scene) -> Array:
    """(rows, columns) bool, generous. In a photo without ground, the likeliest patch."""
    ground = ground_of(surfaces(scene))
    return ground >= min(0.3, ground.max())


def ground_mask(scene: Scene) -> Array:
    """(H, W) bool, never empty."""
    ground = resize(ground_of(surfaces(scene)), scene.size)
    return ground >= min(0.4, ground.max())


def _read(scene: Scene) -> Arrays:
    def read() -> Arrays:
        whole, patch = _probes()["photo"], _probes()["patch"]
        logits = np.where(ground_patches(scene), scene.patches @ patch[:-1] + patch[-1], -np.inf)
        votes = sun_features(scene) @ whole[:-1] + whole[-1], np.sort(logits[ground_patches(scene)])[-LIKELIEST:].mean()
        return {
            "sun": _probability(0.6 * np.sum(votes)),
            "shadows": _probability(logits).astype(np.float32),
            "bright": np.percentile(luma(sample(scene.view[ground_mask(scene)])), 80) * 255 + 1,
        }

    return scene.once("sun", f"{weights.SUN.version}-{weights.GROUND.version}", read)


def _probability(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


@cache
def _probes() -> Arrays:
    return weights.SUN.read()[0]
