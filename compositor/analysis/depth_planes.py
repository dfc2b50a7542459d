"""Finds the flat surfaces in a depth pass. On any plane, one over the depth is linear in the picture's x and y.

Here x and y are in photo heights, from the top left corner. The tolerances were set by eye, on rendered scenes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import minimize

from compositor.core.depth import PRECISION, Rays, inverse_distances
from compositor.core.geometry import Array

_MOST_PLANES = 16
_LEAST_SHARE = 0.002
"""The share of the picture that a plane must cover."""
_POINTS = 12_000
_SEEDS = 24
_BASELINE = 3
"""Slopes are measured between the samples this many steps to each side."""
_BEND_BASELINE = 0.06
"""Bending is measured between points this many photo heights to each side."""
_RAY_GAIN = 0.5
"""A pass is taken to measure along rays if undoing that leaves at most this share of its bending."""


@dataclass(frozen=True)
class Samples:
    """Evenly spaced samples of a depth pass."""

    inverse: Array
    """(h, w) float32: one over the depth in metres, and 0 for the sky."""
    x: Array
    """(1, w)."""
    y: Array
    """(h, 1)."""
    aspect: float
    """The photo's width over its height."""

    @classmethod
    def of(cls, picture: Array, aspect: float, rows: int) -> "Samples":
        """About this many rows of a stored depth pass."""
        stride = max(round(len(picture) / rows), 1)
        taken = slice(stride // 2, None, stride)
        x, y = ((np.arange(side, dtype=np.float32)[taken] + 0.5) / side for side in picture.shape[1::-1])
        return cls(inverse_distances(picture[taken, taken]), aspect * x[None], y[:, None], aspect)

    def along_axis(self, rays: Rays | None) -> "Samples":
        """With depths along the camera's axis, given the lens of a pass that measures along rays."""
        return replace(self, inverse=self.inverse * rays.stretch(self.x, self.y)) if rays else self

    def smoothed(self) -> "Samples":
        """Without noise and thin things. A median leaves planes and their edges as they are."""
        return replace(self, inverse=cv2.medianBlur(self.inverse, 5))


class Flat(NamedTuple):
    """A plane, on which one over the depth is `across * (x - middle) + down * y + constant`."""

    across: float
    down: float
    constant: float
    share: float
    """Of the picture that shows it, with each sample counted by its weight."""
    nearness: float
    """One over its median depth."""

    @property
    def horizon(self) -> float:
        """The y at which it would vanish, in the middle column."""
        return -self.constant / self.down


def flats(samples: Samples, weights: Array, tolerance: float = PRECISION) -> list[Flat]:
    """The largest planes, by sequential RANSAC. `weights`, (h, w), say how much each sample counts for `share`."""
    inverse = samples.inverse
    if min(inverse.shape) <= 2 * _BASELINE:
        return []
    step = max(round(np.sqrt(inverse.size / _POINTS)), 1)
    rows, columns = (
        index.ravel() for index in np.mgrid[tuple(slice(_BASELINE, side - _BASELINE, step) for side in inverse.shape)]
    )
    total = len(rows)
    seen = inverse[rows, columns] > 0
    rows, columns = rows[seen], columns[seen]
    span = float(samples.y[2 * _BASELINE, 0] - samples.y[0, 0])
    across = inverse[rows, columns + _BASELINE] - inverse[rows, columns - _BASELINE]
    down = inverse[rows + _BASELINE, columns] - inverse[rows - _BASELINE, columns]
    # Everything is divided by the sample's own value, so that errors are relative.
    values = inverse[rows, columns].astype(float)
    slopes = np.column_stack([across, down]) / span / values[:, None]
    terms = np.column_stack([samples.x[0, columns] - samples.aspect / 2, samples.y[rows, 0], np.ones(len(rows))])
    terms /= values[:, None]

    def on(plane: Array, among: Array, slack: float) -> Array:
        near = among[np.abs(terms[among] @ plane - 1) < slack]
        expected = plane[:2] / values[near, None]
        allowed = 0.3 * np.hypot(*expected.T) + tolerance / span / 2
        return near[np.hypot(*(slopes[near] - expected).T) < allowed]

    def fitted(inliers: Array) -> Array:
        return np.linalg.lstsq(terms[inliers], np.ones(len(inliers)))[0]

    def tangent(seed: int) -> Array:
        return values[seed] * np.append(slopes[seed], 1 - values[seed] * terms[seed, :2] @ slopes[seed])

    random = np.random.default_rng(0)
    left = np.arange(len(rows))
    least = max(_LEAST_SHARE * total, 6)
    found = []
    for _ in range(_MOST_PLANES):
        if len(left) < least:
            break
        inliers = max((on(tangent(seed), left, 2 * tolerance) for seed in random.choice(left, _SEEDS)), key=len)
        for slack in (2 * tolerance, 2 * tolerance, tolerance, tolerance, tolerance):
            if len(inliers) >= least:
                inliers = on(fitted(inliers), left, slack)
        if len(inliers) >= least:
            share = float(weights[rows[inliers], columns[inliers]].sum() / total)
            across, down, constant = fitted(inliers).tolist()
            found.append(Flat(across, down, constant, share, float(np.median(values[inliers]))))
            left = np.setdiff1d(left, inliers, assume_unique=True)
    return found


def rays_of(samples: Samples) -> Rays | None:
    """The lens, if the pass measures along each ray: that bends planes, and the lens is what makes them flat again."""
    reach = max(round(_BEND_BASELINE * len(samples.y)), 1)
    step = max(reach // 3, 1)
    gap = reach // step
    x = samples.x[:, ::step].astype(float)
    y = samples.y[::step].astype(float)
    inverse = samples.inverse[::step, ::step].astype(float)
    if min(inverse.shape) <= 2 * gap:
        return None

    def bends(values: Array) -> Array:
        """(2, N): second differences across and down, relative to the values."""
        middle = values[gap:-gap, gap:-gap]
        across = values[gap:-gap, : -2 * gap] + values[gap:-gap, 2 * gap :]
        down = values[: -2 * gap, gap:-gap] + values[2 * gap :, gap:-gap]
        return (np.stack([across, down]) / np.maximum(middle, 1e-9) - 2).reshape(2, -1)

    # What bends more than this has an edge in it.
    smooth = np.abs(bends(inverse)).max(0) < 0.05
    if smooth.sum() < 50:
        return None

    def lens(guess: Array) -> Rays:
        return Rays(float(np.exp(guess[0])), float(guess[1]), float(guess[2]))

    def bending(values: Array) -> float:
        """The geometric mean, which the samples that are not on a plane hardly change."""
        return float(np.exp(np.log(np.abs(bends(values)[:, smooth]) + PRECISION / 20).mean()))

    def cost(guess: Array) -> float:
        return np.log(bending(inverse * lens(guess).stretch(x, y)))

    start = min((np.array([focal, samples.aspect / 2, 0.5]) for focal in np.linspace(-1, 1.6, 14)), key=cost)
    if np.exp(cost(start)) > bending(inverse):
        return None
    simplex = start + np.vstack([np.zeros(3), 0.1 * np.eye(3)])
    best = minimize(cost, start, method="Nelder-Mead", options={"initial_simplex": simplex, "xatol": 1e-3})
    return lens(best.x) if np.exp(best.fun) < _RAY_GAIN * bending(inverse) else None
