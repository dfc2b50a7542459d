"""Predicts the colour transform that suits a person to a place, with a small network run in NumPy."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from compositor.analysis.light_features import SAMPLES, statistics
from compositor.core.geometry import Array
from compositor.core.light import Colour, Rgb
from compositor.networks import weights

OUTPUTS = 17
_RANKS = (np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99]) * SAMPLES).astype(int)


class Harmony(NamedTuple):
    """A `Look`'s fields of these names."""

    colour: Colour
    bounce: Rgb


def settings(outputs: Any, maths: Any = np) -> tuple[Any, ...]:
    """From the network's (..., OUTPUTS) to the arguments of `colour.transform`, and then the bounce.

    Outputs of zero change no colour. For tensors, give `torch` as `maths`.
    """
    gain = maths.exp(0.3 * outputs[..., 0:1] + 0.1 * outputs[..., 1:4])
    lift = 0.05 * outputs[..., 4:5] + 0.02 * outputs[..., 5:8]
    gamma = maths.exp(0.2 * outputs[..., 8:9])
    saturation = maths.exp(0.3 * outputs[..., 9:10])
    contrast = maths.tanh(0.4 * outputs[..., 10:11] + 0.1 * outputs[..., 11:14])
    warmth = 0.06 * outputs[..., 15:16]
    tint = 0.04 * outputs[..., 16:17]
    bounce = 0.2 * outputs[..., 14:15] + maths.concatenate([warmth, tint, -warmth], -1)
    return gain, lift, gamma, saturation, contrast, bounce


def body_features(samples: Array) -> Array:
    """From (..., 3, SAMPLES, 3) `body_samples` to (..., 108): their `statistics`, and each channel's quantiles."""
    levels = np.sort(samples[..., 0, :, :], axis=-2)[..., _RANKS, :]
    parts = [2 * np.sqrt(levels) - 1, 8 * (levels - levels.mean(-1, keepdims=True))]
    return np.concatenate([statistics(samples), *(part.reshape(*samples.shape[:-3], -1) for part in parts)], -1)


def predict(body: Array, place: Array) -> Array:
    """(..., OUTPUTS), from a person's `body_features` and the (..., 66) `statistics` of their surroundings."""
    *hidden, (matrix, bias) = _layers()
    values = np.concatenate([body, place], -1)
    for hidden_matrix, hidden_bias in hidden:
        values = np.maximum(values @ hidden_matrix.T + hidden_bias, 0)
    return values @ matrix.T + bias


def harmonize(body: Array, place: Array, source: Array | None = None) -> Harmony:
    """The transform for a person who moves from the surroundings `source`, if known, to `place`.

    `body` is their `body_features`, and the others are (66,) `statistics`. In their own photo a person needs no change,
    so the network's output there is its bias for their skin or clothes. Subtracting it leaves what the difference in
    light explains.
    """
    outputs = predict(body, place)
    if source is not None:
        outputs = outputs - predict(body, source)
        # Real lights differ from warm to cool, where the network is timid. Green around a person is mostly grass.
        red, green, blue = outputs[1:4]
        outputs[1:4] += 0.6 * (red - blue) * np.array([0.5, 0, -0.5])
        outputs[2] -= 0.4 * (green - (red + blue) / 2)
    gain, lift, gamma, saturation, contrast, bounce = (
        value.round(4).tolist() for value in settings(outputs.astype(float))
    )
    return Harmony(Colour(gain=gain, lift=lift, gamma=gamma[0], saturation=saturation[0], contrast=contrast), bounce)


@cache
def _layers() -> list[tuple[Array, Array]]:
    tensors = weights.LIGHT.read()[0]
    names = sorted({name.partition(".")[0] for name in tensors}, key=int)
    return [(tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in names]
