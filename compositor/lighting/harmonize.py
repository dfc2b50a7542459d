"""Predicts the colour transform that suits a person to a place, with a small network run in NumPy."""

from functools import cache
from typing import Any

import numpy as np

from compositor.core.document import Colour
from compositor.core.geometry import Array
from compositor.networks import weights

OUTPUTS = 10


def settings(outputs: Any, exp: Any = np.exp) -> tuple[Any, Any, Any, Any]:
    """The gain, lift, gamma and saturation that the network's (..., OUTPUTS) stand for. Zeros change nothing."""
    gain = exp(0.3 * outputs[..., 0:1] + 0.1 * outputs[..., 1:4])
    lift = 0.05 * outputs[..., 4:5] + 0.02 * outputs[..., 5:8]
    return gain, lift, exp(0.2 * outputs[..., 8:9]), exp(0.3 * outputs[..., 9:10])


def predict(body: Array, place: Array) -> Array:
    """The network's outputs for the `statistics` of a person and of their surroundings."""
    *hidden, (matrix, bias) = _layers()
    values = np.concatenate([body, place], -1)
    for hidden_matrix, hidden_bias in hidden:
        values = np.maximum(values @ hidden_matrix.T + hidden_bias, 0)
    return values @ matrix.T + bias


def harmonize(body: Array, place: Array, source: Array | None = None) -> Colour:
    """The transform for a person who moves from the surroundings `source`, if known, to `place`.

    In the source photo the person needs no change, so whatever the network asks for there is its prejudice about
    their skin or clothes. Taking that away leaves only what the difference in light explains.
    """
    outputs = predict(body, place)
    if source is not None:
        outputs = outputs - predict(body, source)
        # Real lights differ from warm to cool, where the network is timid. Green around a person is mostly grass.
        red, green, blue = outputs[1:4]
        outputs[1:4] += 0.6 * (red - blue) * np.array([0.5, 0, -0.5])
        outputs[2] -= 0.4 * (green - (red + blue) / 2)
    gain, lift, gamma, saturation = (value.tolist() for value in settings(outputs))
    return Colour(gain=gain, lift=lift, gamma=gamma[0], saturation=saturation[0])


@cache
def _layers() -> list[tuple[Array, Array]]:
    tensors = weights.LIGHT.read()[0]
    names = sorted({name.partition(".")[0] for name in tensors}, key=int)
    return [(tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in names]
