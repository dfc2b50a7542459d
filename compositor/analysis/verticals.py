"""How the verticals of a picture lean, from its upright edges."""

import cv2
import numpy as np

from compositor.core.geometry import Array, Size, size_of

_SPREADS = (0.025, 0.12)
"""The standard deviations of the network's errors in roll and convergence, in radians. By eye."""
_STEEPEST = 0.35
"""Radians. An edge that leans more than this is not taken for a vertical."""
_TOLERANCE = 0.012
"""Radians: how well a true vertical's angle is measured. By eye."""
_EVIDENCE = 8
"""The log-likelihood gained by agreeing edges whose lengths add up to the picture's height. By eye."""
_SHORTEST = 0.04
"""The shortest edge used, as a share of the picture's height. Shorter ones are mostly texture, with noisy angles."""
_STEPS = np.linspace(-4, 4, 41)
_MOST_EDGES = 80
_DECISIVE = 0.3
"""Edges settle whether a camera is tilted if those on one side are longer by this many picture heights. By eye."""


def fit_verticals(ends: Array, size: Size, roll: float, convergence: float) -> tuple[float, float]:
    """The roll and convergence, in radians, that best fit the upright edges and stay near a first estimate.

    `ends` is (N, 2, 2), as `line_segments` gives it for a picture of `size`. `roll` and `convergence` are the estimate.
    """
    across, down = (ends[:, 1] - ends[:, 0]).T
    leans = np.arctan(-across / np.where(down == 0, 1e-9, down))
    upright = np.flatnonzero(np.abs(leans) < _STEEPEST)[:_MOST_EDGES]
    places = (ends[upright, :, 0].mean(1) - size[0] / 2) / size[1]
    rolls = roll + _SPREADS[0] * _STEPS[:, None, None]
    convergences = convergence + _SPREADS[1] * _STEPS[None, :, None] / 1.5
    misses = leans[upright] - rolls - convergences * places
    support = (np.abs(down[upright]) / size[1] / (1 + (misses / _TOLERANCE) ** 2)).sum(-1)
    score = _EVIDENCE * support - (_STEPS[:, None] ** 2 + (_STEPS[None] / 1.5) ** 2) / 2
    best = np.unravel_index(score.argmax(), score.shape)
    return float(rolls[best[0], 0, 0]), float(convergences[0, best[1], 0])


def line_segments(image: Array) -> Array:
    """(N, 2, 2): the two ends of each edge of an (H, W, 3) uint8 image, longest first (von Gioi et al., 2012)."""
    found = cv2.createLineSegmentDetector().detect(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(np.float64)
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=-1)
    order = np.argsort(-lengths)
    return ends[order[lengths[order] > _SHORTEST * len(image)]]


def is_tilted(view: Array, horizon: float, focal: float) -> bool:
    """Whether a horizon is off centre because the camera is tilted, and not because its lens is shifted.

    `horizon` and `focal` are in heights of the (H, W, 3) uint8 `view`. Where its edges do not say, a camera is taken
    to be level if the horizon is in the picture.
    """
    ends = line_segments(view)[: 2 * _MOST_EDGES] / len(view)
    across, down = (ends[:, 1] - ends[:, 0]).T
    leans = np.arctan(-across / np.where(down == 0, 1e-9, down))
    x, y = (ends.mean(1) - np.divide(size_of(view), 2 * len(view))).T
    drop = 0.5 - horizon
    tilted, level = (
        (np.abs(down) / (1 + ((leans - expected) / _TOLERANCE) ** 2)).sum()
        for expected in (np.arctan(x * drop / (focal**2 - y * drop)), 0)
    )
    return bool(tilted > level) if abs(tilted - level) > _DECISIVE else not 0 <= horizon <= 1
