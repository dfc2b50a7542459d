"""Unmixes the old background from the edge of a matte, after Blur-Fusion (Forte and Pitié, 2021).

pymatting's estimator is no more exact on edges as narrow as ours, and a first start would wait a minute for it to
compile.
"""

import cv2
import numpy as np

from compositor.core.geometry import Array

_REACHES = (4, 2, 1)
"""For each round, how far colours are borrowed from, in pixels for each _ROWS rows."""
_ROWS = 1000
_PURITY = 4
"""A neighbour's colour counts by its alpha to this power, so that mixed pixels count little."""


def cut_out(image: Array, alpha: Array) -> Array:
    """(H, W, 4) uint8 RGBA, from an (H, W, 3) uint8 image and its (H, W) uint8 alpha. Opaque pixels are unchanged."""
    inside = alpha / np.float32(255)
    outside = 1 - inside
    spread = inside**2 + outside**2
    front_weights, back_weights = (share**_PURITY + np.float32(1e-6) for share in (inside, outside))
    # As (3, H, W) planes, over which NumPy broadcasts several times as fast.
    front = back = seen = np.moveaxis(image, -1, 0).astype(np.float32, order="C")
    for reach in _REACHES:
        side = 2 * round(reach * max(len(image) / _ROWS, 1)) + 1
        front, back = _local_mean(front, front_weights, side), _local_mean(back, back_weights, side)
        # The least change to both that explains what is seen.
        error = (seen - inside * front - outside * back) / spread
        front, back = (front + inside * error).clip(0, 255), (back + outside * error).clip(0, 255)
    return np.dstack([*np.where(inside > 0, np.rint(front), 0).astype(np.uint8), alpha])


def _local_mean(planes: Array, weights: Array, side: int) -> Array:
    return np.array([cv2.blur(plane * weights, (side, side)) for plane in planes]) / cv2.blur(weights, (side, side))
