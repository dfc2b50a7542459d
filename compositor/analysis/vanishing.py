"""Finds the horizon where the lines of kerbs, walls and floors meet."""

import cv2
import numpy as np

from compositor.analysis.plane_fit import HorizonCue
from compositor.core.geometry import Array

_LONGEST = 100
_TOLERANCE = np.radians(1.2)
_ENOUGH = 1.0
"""The total length of agreeing lines, in heights of the image, below which a meeting point is chance."""
_SPREAD = 0.04


def vanishing_horizon(image: Array, near: float) -> list[HorizonCue]:
    """The row of the best-supported vanishing point within a quarter of the image's height of `near`, if any."""
    height, width = image.shape[:2]
    found = cv2.createLineSegmentDetector().detect(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0]
    if found is None:
        return []
    ends = found.reshape(-1, 2, 2).astype(np.float64)
    steps = ends[:, 1] - ends[:, 0]
    lengths, slant = np.hypot(*steps.T), np.degrees(np.arctan2(*np.abs(steps.T[::-1])))
    best = np.argsort(-lengths)
    best = best[((lengths > 0.04 * height) & (slant > 5) & (slant < 78))[best]][:_LONGEST]
    middles, angles, lengths = ends[best].mean(1), np.arctan2(steps[best, 1], steps[best, 0]), lengths[best]
    lines = np.column_stack([-np.sin(angles), np.cos(angles), np.zeros(len(best))])
    lines[:, 2] = -(lines[:, :2] * middles).sum(1)

    first, second = np.triu_indices(len(lines), 1)
    crossings = np.cross(lines[first], lines[second])
    crossings = crossings[np.abs(crossings[:, 2]) > 0.15]
    points = crossings[:, :2] / crossings[:, 2:]
    points = points[(np.abs(points[:, 1] - near) < height / 4) & (np.abs(points[:, 0] - width / 2) < 1.5 * width)]
    if not len(points):
        return []
    distances = np.linalg.norm(points[:, None] - middles, axis=-1)
    misses = np.abs(points @ lines[:, :2].T + lines[:, 2]) / np.maximum(distances, 1)
    votes = lengths * np.exp(-((misses / _TOLERANCE) ** 2)) * (distances > lengths / 2)
    # Lines that all run one way leave the point free to slide along them, so the votes must also differ in angle.
    variety = 1 - np.abs(votes @ np.exp(2j * angles)) / np.maximum(votes.sum(1), 1e-6)
    support = votes.sum(1) * np.minimum(variety / 0.1, 1) / height
    return [HorizonCue(float(points[support.argmax(), 1]), _SPREAD * height)] if support.max() > _ENOUGH else []
