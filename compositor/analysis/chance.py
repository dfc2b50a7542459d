"""Seeded noise that differs from photo to photo, and hardly at all between copies of one photo."""

from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr

from compositor.analysis.scene import Arrays, Scene
from compositor.core.geometry import Array, resize

_THUMBNAIL = (8, 6)


def gumbel_noise(scene: Scene, seed: int, count: int) -> Array:
    """(count,) independent Gumbel values. Added to scores, they make the highest a draw from their softmax.

    A hash of the pixels would change whenever a photo is saved again. So each value is a random projection of the
    photo's thumbnail.
    """
    return -np.log(-log_ndtr(_directions(seed, count) @ _signature(scene)) + 1e-12)


@lru_cache(4)
def _directions(seed: int, count: int) -> Array:
    return np.random.default_rng([seed, count]).standard_normal((count, _THUMBNAIL[0] * _THUMBNAIL[1]), np.float32)


def _signature(scene: Scene) -> Array:
    """A unit vector: the thumbnail without the mean of each row, since most photos have a bright top."""

    def compute() -> Arrays:
        small = resize(scene.view[..., 1].astype(np.float32), _THUMBNAIL)
        pattern = (small - small.mean(1, keepdims=True)).ravel() + 1
        return {"vector": pattern / np.linalg.norm(pattern)}

    return scene.once("signature", "1", compute)["vector"]
