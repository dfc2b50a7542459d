"""Says from DINOv2's patches whether a photo holds anything that placing needs a box of. A small network in NumPy."""

from functools import cache

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights


def scores(patches: Array, tensors: dict[str, Array] | None = None) -> Array:
    """For (..., 384) patches: (...) scores, above 0 on a person, vehicle, animal or seat. `tensors` default to ours."""
    tensors = tensors or _shipped()
    hidden = np.maximum(patches.astype(np.float32) @ tensors["hidden"] + tensors["bias"], 0)
    return hidden @ tensors["out"] - tensors["threshold"]


@cache
def _shipped() -> dict[str, Array]:
    return weights.PRESENCE.read()[0]
