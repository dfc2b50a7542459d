"""A smooth distribution over the box network's classes, fitted to boxes alone: a kernel density estimate.

A box is a row of (foot x, foot y, width, height), as fractions of the side of the padded square.
"""

import numpy as np
from scipy.special import ndtr

from compositor.core.geometry import Array, Box, Size
from compositor.networks.classes import GRID
from compositor.where.paper_input import in_unit_square

_EDGES = np.arange(1, GRID) / GRID
"""Between the classes along one axis. The first and last class also take whatever lies beyond them."""


def box_row(box: Box, size: Size) -> tuple[float, float, float, float]:
    """The row for a box in a picture of this size."""
    unit = in_unit_square(box, size)
    return (*unit.foot, unit.width, unit.height)


def location_masses(rows: Array, spread: float) -> Array:
    """(N, 225): for each of (N, 4) boxes, the share in each location class of a Gaussian around its foot."""
    return _masses(_EDGES - rows[:, :2, None], spread)


def size_masses(rows: Array, spread: float) -> Array:
    """(N, 225): likewise for size classes, with a Gaussian around the logarithms of the width and height."""
    return _masses(np.log(_EDGES / rows[:, 2:, None]), spread)


def _masses(to_edges: Array, spread: float) -> Array:
    along = np.diff(ndtr(to_edges / spread), prepend=0, append=1)
    return (along[:, 1, :, None] * along[:, 0, None, :]).reshape(-1, GRID * GRID)
