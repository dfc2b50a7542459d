"""Unmixes the old background from the edge of a matte, after Blur-Fusion (Forte and Pitié, 2021).

pymatting's estimator is no more exact on edges as narrow as ours, and a first start would wait a minute for it to
compile.
"""

import cv2
import numpy as np

from compositor.core.geometry import Array, resize, size_of

_REACHES = (4, 2, 1)
"""For each round, how far colours are borrowed from, in pixels for each _ROWS rows."""
_ROWS = 1000
"""Colours are borrowed in a copy of about this many rows, since they vary slowly."""
_PURITY = 4
"""A neighbour's colour counts by its alpha to this power, so that mixed pixels count little."""


def cut_out(image: Array, alpha: Array) -> Array:
    """(H, W, 4) uint8 RGBA, from an (H, W, 3) uint8 image and its (H, W) uint8 alpha. Opaque pixels are unchanged."""
    step = max(round(len(image) / _ROWS), 1)
    size = (-(-image.shape[1] // step), -(-len(image) // step))
    front, back = _colours_around(resize(image, size), resize(alpha, size))
    rgba = cv2.copyTo(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), alpha)
    rgba[..., 3] = alpha
    rows, columns = np.nonzero((alpha > 0) & (alpha < 255))
    width, height = size_of(image)
    cells = np.s_[:, rows * size[1] // height, columns * size[0] // width]
    unmixed, _ = _explaining(image[rows, columns].T, alpha[rows, columns] / np.float32(255), front[cells], back[cells])
    rgba[rows, columns, :3] = np.rint(unmixed).T
    return rgba


def _colours_around(image: Array, alpha: Array) -> tuple[Array, Array]:
    """The smooth colours of the person and of the background, as (3, H, W) planes, over which NumPy is quickest."""
    inside = alpha / np.float32(255)
    weights = [share**_PURITY + np.float32(1e-6) for share in (inside, 1 - inside)]
    front = back = seen = np.moveaxis(image, -1, 0).astype(np.float32, order="C")
    for number, reach in enumerate(_REACHES):
        if number:
            front, back = _explaining(seen, inside, front, back)
        side = 2 * round(reach * max(len(image) / _ROWS, 1)) + 1
        front, back = _local_mean(front, weights[0], side), _local_mean(back, weights[1], side)
    return front, back


def _explaining(seen: Array, inside: Array, front: Array, back: Array) -> tuple[Array, Array]:
    """Both colours, after the least change that explains what is seen."""
    outside = 1 - inside
    error = (seen - inside * front - outside * back) / (inside**2 + outside**2)
    return (front + inside * error).clip(0, 255), (back + outside * error).clip(0, 255)


def _local_mean(planes: Array, weights: Array, side: int) -> Array:
    return np.array([cv2.blur(plane * weights, (side, side)) for plane in planes]) / cv2.blur(weights, (side, side))
