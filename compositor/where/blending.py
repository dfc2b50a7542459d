"""How well a person would blend into what is behind them. Against a plain wall, every flaw shows.

The weight comes from blind ratings of composites (docs/review.md), in the units of `arrange`'s scores.
"""

import cv2
import numpy as np

from compositor.analysis.ground_map import GroundMap
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, resize, size_of
from compositor.render.colour import luma
from compositor.where.room import ASPECT

_PER_LOG_TEXTURE = 3


def blending(scene: Scene, ground_map: GroundMap) -> Array:
    """(rows, columns): a score for an adult with their feet in each cell. Only differences matter."""
    grey = luma(scene.view.astype(np.float32)) / 255
    texture = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 2))
    behind = _mean_behind(resize(texture, size_of(ground_map.ground)), ground_map)
    return _PER_LOG_TEXTURE * np.log(behind + 0.004)


def _mean_behind(values: Array, ground_map: GroundMap) -> Array:
    """For (rows, columns) values: their mean over the box of an adult who stands in each cell."""
    sums = cv2.integral(values, sdepth=cv2.CV_64F)
    rows, columns = np.indices(values.shape[:2])
    tall = (ground_map.heights / ground_map.to_view.sy).clip(0)
    half = (ASPECT * tall / 2).astype(int)
    top, bottom = (rows - tall.astype(int)).clip(0), rows + 1
    left, right = (columns - half).clip(0), (columns + half + 1).clip(None, values.shape[1])
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return total / ((bottom - top) * (right - left))
