"""The lens, and how the verticals lean: the scene network's estimate, corrected by EXIF and by upright edges."""

import math

import cv2
import numpy as np

from compositor.analysis.prediction import prediction
from compositor.analysis.scene import Arrays, Scene
from compositor.core.camera import Camera
from compositor.core.geometry import Array, Size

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
_TRUST = 0.5
"""The share of the network's lean that is kept without edges to confirm it, since a wrong lean shows. By eye."""
_STEPS = np.linspace(-4, 4, 41)
_MOST_EDGES = 80


def camera(scene: Scene) -> Camera:
    """The photo's focal length, roll and convergence. Worked out once, and stored with the scene."""

    def estimate() -> Arrays:
        found = prediction(scene)
        first = (_TRUST * float(found[name]) for name in ("roll", "convergence"))
        roll, convergence = fit_verticals(line_segments(scene.view), scene.size, *first)
        focal = scene.focal_length or math.exp(found["log_focal"]) * scene.size[1] / max(scene.size)
        return {"camera": np.round([focal, math.degrees(roll), math.degrees(convergence)], 2)}

    return Camera(*scene.derived("camera", estimate)["camera"].tolist())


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
