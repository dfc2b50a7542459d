"""Predicts the colour transform that suits a person to a place, with a small network run in NumPy."""

from functools import cache
from typing import Any

import numpy as np

from compositor.core.geometry import Array
from compositor.core.light import Colour
from compositor.networks import weights

OUTPUTS = 10


def settings(outputs: Any, exp: Any = np.exp) -> tuple[Any, Any, Any, Any]:
    """From the network's (..., OUTPUTS) to gain and lift, each (..., 3), and gamma and saturation, each (..., 1).

    Outputs of zero change no colour. For tensors, give `torch.exp` as `exp`.
    """
    gain = exp(0.3 * outputs[..., 0:1] + 0.1 * outputs[..., 1:4])
    lift = 0.05 * outputs[..., 4:5] + 0.02 * outputs[..., 5:8]
    return gain, lift, exp(0.2 * outputs[..., 8:9]), exp(0.3 * outputs[..., 9:10])


def predict(body: Array, place: Array) -> Array:
    """(..., OUTPUTS), from the (..., 66) `statistics` of a person and of their surroundings."""
    *hidden, (matrix, bias) = _layers()
    values = np.concatenate([body, place], -1)
    for hidden_matrix, hidden_bias in hidden:
        values = np.maximum(values @ hidden_matrix.T + hidden_bias, 0)
    return values @ matrix.T + bias


def harmonize(body: Array, place: Array, source: Array | None = None) -> Colour:
    """The transform for a person who moves from the surroundings `source`, if known, to `place`.

    All three are (66,) `statistics`. In their own photo a person needs no change, so the network's output there is its
    bias for their skin or clothes. Subtracting it leaves what the difference in light explains.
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
