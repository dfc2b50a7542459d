"""One ground plane for the photo. On level ground, height is linear in the foot row and zero at the horizon."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compositor.geometry import Point, Transform

SCALE_SPREAD = 0.25
"""Of the log of the height that the head predicts in the middle of the ground."""
HORIZON_SPREAD = 0.08
"""Of the horizon that it predicts, as a fraction of the photo's height."""


class Plane(NamedTuple):
    horizon: float
    slope: float
    """An adult's height over the camera's."""

    def height_at(self, row: Any) -> Any:
        """Of an adult whose feet are on this row, or these; zero at the horizon and above."""
        return np.maximum(self.slope * (row - self.horizon), 0)

    def through(self, change: Transform) -> "Plane":
        return Plane(change.point((0, self.horizon))[1], self.slope)


class Ruler(NamedTuple):
    """Something that says how tall an adult would be at a foot point."""

    foot: Point
    height: float
    spread: float
    """Of the log of `height`."""


class HorizonCue(NamedTuple):
    row: float
    spread: float


def fit_plane(
    guess: Plane, pivot: float, photo_height: float, rulers: Sequence[Ruler], cues: Sequence[HorizonCue] = ()
) -> Plane:
    """The likeliest plane, given the head's guess and the evidence. `pivot` is the row where the guess is surest.

    Every term has heavy tails, so that a child or a car on a bridge is outvoted instead of averaged in.
    """
    pivot = max(pivot, guess.horizon + 0.05 * photo_height)
    spread = HORIZON_SPREAD * photo_height + 0.3 * max(-guess.horizon, 0)
    steps = np.linspace(-1, 1, 161)
    horizons = guess.horizon + 8 * spread * steps * np.abs(steps)
    horizons, log_scales = horizons[horizons < pivot - 1, None], 1.6 * steps[None]
    slopes = guess.height_at(pivot) * np.exp(log_scales) / (pivot - horizons)
    cost = _surprise((horizons - guess.horizon) / spread) + _surprise(log_scales / SCALE_SPREAD)
    for cue in cues:
        cost = cost + _surprise((horizons - cue.row) / cue.spread)
    for ruler in rulers:
        heights = np.maximum(slopes * (ruler.foot[1] - horizons), 0.05 * ruler.height)
        cost = cost + _surprise(np.log(heights / ruler.height) / ruler.spread, tails=2)
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    return Plane(float(horizons[row, 0]), float(slopes[row, column]))


def _surprise(error: Any, tails: float = 4) -> Any:
    """The negative log density of Student's t."""
    return (tails + 1) / 2 * np.log1p(error**2 / tails)
