"""Picks the proposal that is likeliest to be the person's true mask, with a small network run in NumPy."""

from functools import cache

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights


def inputs(features: Array) -> Array:
    """From (..., proposals, F) to (..., proposals, 2F): the features, and the same less their mean over proposals."""
    return np.concatenate([features, features - features.mean(-2, keepdims=True)], -1)


def scores(features: Array, tensors: dict[str, Array] | None = None) -> Array:
    """For (..., proposals, F) features: (..., proposals) scores, higher being better. `tensors` default to ours."""
    tensors = tensors or _shipped()
    scaled = ((inputs(features) - tensors["mean"]) / tensors["spread"]).clip(-4, 4)
    return np.maximum(scaled @ tensors["hidden"] + tensors["bias"], 0) @ tensors["out"]


@cache
def _shipped() -> dict[str, Array]:
    return weights.RANKER.read()[0]
