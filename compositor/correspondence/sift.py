"""Dense 8-bit SIFT (Lowe, 2004), and the conditional data term of Sevilmis and Kimia (2016, supplement, equation 2)."""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit, prange

from compositor.core.geometry import Array, Size, resize, size_of

CELL = 3.0
"""The side of each of a descriptor's 4 × 4 cells, in pixels."""
_LENGTH = 128


class Described(NamedTuple):
    """A picture as a SIFT descriptor and a shape label at each pixel."""

    sift: Array
    """(H, W, 128) uint8."""
    labels: Array
    """(H, W) int32."""

    @property
    def size(self) -> Size:
        return size_of(self.labels)

    def halved(self) -> "Described":
        size = ((self.size[0] + 1) // 2, (self.size[1] + 1) // 2)
        channel_groups = [resize(np.ascontiguousarray(part), size) for part in np.split(self.sift, 32, 2)]
        return Described(np.dstack(channel_groups), self.labels[::2, ::2].copy())


def dense_sift(image: Array, cell: float = CELL) -> Array:
    """For (H, W, 3) uint8: at each pixel, 4 × 4 cells of `cell` pixels with 8 orientations, of length up to 255."""
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), cell / 4)
    strength, angle = cv2.cartToPolar(*(cv2.Sobel(grey, -1, *axis, ksize=1) * cell for axis in ((1, 0), (0, 1))))
    apart = np.abs((angle[..., None] * (4 / np.pi) - np.arange(8, dtype=np.float32) + 4) % 8 - 4)
    pooled = cv2.GaussianBlur(strength[..., None] * (1 - apart).clip(0), (0, 0), cell / 2)
    return _gather(pooled, np.rint((np.arange(4) - 1.5) * cell * 1.001).astype(np.int64))


@njit(cache=True, parallel=True, fastmath=True)
def _gather(pooled: Array, steps: Array) -> Array:
    """From (H, W, 8) orientation histograms and the cells' 4 offsets to (H, W, 128) normalised descriptors."""
    height, width = pooled.shape[:2]
    sift = np.empty((height, width, _LENGTH), np.uint8)
    for y in prange(height):
        descriptor = np.empty(_LENGTH, np.float32)
        for x in range(width):
            for cell in range(16):
                v, u = min(max(y + steps[cell // 4], 0), height - 1), min(max(x + steps[cell % 4], 0), width - 1)
                for angle in range(8):
                    descriptor[8 * cell + angle] = pooled[v, u, angle]
            # The constant keeps the noise of a flat patch from being stretched into a pattern.
            scale = 255 / (np.sqrt(np.dot(descriptor, descriptor)) + 10)
            for index in range(_LENGTH):
                sift[y, x, index] = descriptor[index] * scale + 0.5
    return sift


def beta(alpha: int) -> float:
    """The greatest distance that two descriptors can have in the L-alpha norm: the cost of crossing labels."""
    return 255 * _LENGTH ** (1 / alpha)


def data_term(
    target: Described, source: Described, points: Array, corners: Array, window: Size, alpha: int, cap: float = np.inf
) -> Array:
    """(N, h, w) float32: the cost of moving each of (N, 2) points by each flow in its window, which starts at a corner.

    Distances are cut off at `cap`, as in SIFT Flow; the cost of crossing labels never is. Beyond the source's edge a
    point meets that edge's label, and costs the cap, or an ordinary mismatch if there is none.
    """
    outside = cap if np.isfinite(cap) else 255.0
    places = (np.array(values, np.int64, order="C") for values in (points, corners))
    return _data_term(*target, *source, *places, *window, alpha, beta(alpha), float(cap), float(outside))


@njit(cache=True, parallel=True, fastmath=False)
def _data_term(
    sift: Array,
    labels: Array,
    source: Array,
    source_labels: Array,
    points: Array,
    corners: Array,
    columns: int,
    rows: int,
    alpha: int,
    crossing: float,
    cap: float,
    outside: float,
) -> Array:
    height, width = source_labels.shape
    costs = np.empty((len(points), rows, columns), np.float32)
    for node in prange(len(points)):
        x, y = points[node, 0], points[node, 1]
        own = sift[y, x]
        for row in range(rows):
            for column in range(columns):
                u, v = x + corners[node, 0] + column, y + corners[node, 1] + row
                if labels[y, x] != source_labels[min(max(v, 0), height - 1), min(max(u, 0), width - 1)]:
                    costs[node, row, column] = crossing
                elif not (0 <= u < width and 0 <= v < height):
                    costs[node, row, column] = outside
                else:
                    other = source[v, u]
                    total = np.int32(0)
                    if alpha == 1:
                        for index in range(_LENGTH):
                            total += np.int32(abs(np.int16(own[index]) - np.int16(other[index])))
                    else:
                        for index in range(_LENGTH):
                            total += np.int32((np.int16(own[index]) - np.int16(other[index])) ** 2)
                    costs[node, row, column] = min(float(total) if alpha == 1 else np.sqrt(total), cap)
    return costs
