"""Fits the ground plane to the scene network's estimate and to things of known size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compositor.core.geometry import Point
from compositor.core.plane import Plane

SCALE_SPREAD = 0.25
"""The error in the log of the network's height, in the middle of the ground. Measured on held-out strips."""
HORIZON_SPREAD = 0.04
"""The error in the network's horizon, as a fraction of the photo's height. Measured on the tuning photos."""


class Ruler(NamedTuple):
    """Evidence that an adult standing at `foot` would be `height` pixels tall."""

    foot: Point
    height: float
    spread: float
    """The standard deviation of the log of `height`."""


def fit_plane(
    guess: Plane,
    pivot: float,
    photo_height: float,
    rulers: Sequence[Ruler],
    horizon: float | None = None,
    slope: float | None = None,
) -> Plane:
    """The likeliest plane, given the network's guess and the rulers. `pivot` is the row where the guess is surest.

    Rows and heights are in pixels. Every term has heavy tails, so that outliers such as a child count for little.
    A `horizon` or a `slope` that is given is kept.
    """
    pivot = max(pivot, guess.horizon + 0.05 * photo_height)
    # A horizon above the frame cannot be seen, and is the less certain the higher it is.
    spread = HORIZON_SPREAD * photo_height + 0.3 * max(-guess.horizon, 0)
    steps = np.linspace(-1, 1, 161)
    horizons = guess.horizon + 16 * spread * steps * np.abs(steps)
    horizons = horizons[horizons < pivot - 1, None]
    if horizon is not None:
        horizons = np.array([[horizon]])
        pivot = max(pivot, horizon + 0.05 * photo_height)
    if slope is None:
        log_scales = 1.6 * steps[None]
        slopes = guess.height_at(pivot) * np.exp(log_scales) / (pivot - horizons)
    else:
        slopes = np.full_like(horizons, slope, float)
        log_scales = np.log(slope * (pivot - horizons) / guess.height_at(pivot))
    cost = _surprise((horizons - guess.horizon) / spread) + _surprise(log_scales / SCALE_SPREAD)
    for ruler in rulers:
        heights = np.maximum(slopes * (ruler.foot[1] - horizons), 0.05 * ruler.height)
        cost = cost + _surprise(np.log(heights / ruler.height) / ruler.spread, tails=2)
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    return Plane(float(horizons[row, 0]), float(slopes[row, column]))


def _surprise(error: Any, tails: float = 4) -> Any:
    """The negative log density, up to a constant, of Student's t with `tails` degrees of freedom."""
    return (tails + 1) / 2 * np.log1p(error**2 / tails)
