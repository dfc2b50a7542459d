"""Seeded noise that differs from photo to photo, and hardly at all between copies of one photo."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from compositor.analysis.scene import Arrays, Scene
from compositor.core.geometry import Array, resize

_THUMBNAIL = (12, 9)


class Chance:
    """A stream of random numbers, for a photo, a seed and a purpose.

    A hash of the pixels would change whenever a photo is saved again. So each number comes from a random projection
    of the photo's thumbnail.
    """

    def __init__(self, scene: Scene, seed: int, purpose: int = 0) -> None:
        self._signature = _signature(scene)
        self._directions = np.random.default_rng([seed, purpose])

    def normal(self, count: int) -> Array:
        """(count,) standard normal values."""
        return self._directions.standard_normal((count, len(self._signature)), np.float32) @ self._signature

    def uniform(self) -> float:
        """From 0 up to, but not including, 1."""
        return min(float(ndtr(self.normal(1)[0])), 1 - 1e-6)

    def gumbel(self, count: int) -> Array:
        """(count,) Gumbel values. Added to scores, they make the highest a draw from their softmax."""
        return -np.log(1e-12 - log_ndtr(self.normal(count)))


def _signature(scene: Scene) -> Array:
    """A unit vector: the thumbnail's finest pattern, since photos share coarser ones, such as a bright top."""

    def compute() -> Arrays:
        small = resize(scene.view[..., 1].astype(np.float32), _THUMBNAIL)
        pattern = np.diff(np.diff(small, axis=0), axis=1).ravel() + 0.1
        return {"vector": pattern / np.linalg.norm(pattern)}

    return scene.once("signature", "1", compute)["vector"]
