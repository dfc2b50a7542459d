"""Deformable Spatial Pyramid matching (Kim et al., 2013): a tree of ever smaller cells, with the pixels as leaves."""

import numpy as np

from compositor.core.geometry import Array, pixel_grid
from compositor.correspondence.belief import grid_edges, minimise
from compositor.correspondence.sift import Described, data_term

_ALPHA = 2
"""Descriptors are compared in the L2 norm."""
_LEVELS = 4
"""Of 1, 4, 16 and 64 cells."""
_SAMPLES = 32
"""Along each side. A cell's cost is the mean over the samples in it."""
# The energy's weights, in units of the descriptors' distance. They are our own, for our descriptors.
_SMOOTHNESS = 8.0
"""For each pixel by which two linked cells' flows differ."""
_SMOOTHNESS_CAP = 400.0
_PIXEL_SMOOTHNESS = 15.0
"""For each pixel by which a pixel's flow differs from its cell's."""
_PIXEL_RADIUS = 4
"""The most by which it may differ, along each axis."""


def spatial_pyramid(target: Described, source: Described) -> Array:
    """(H, W, 2) flow in whole pixels."""
    radius = np.maximum(np.maximum(source.size, target.size) // 3, np.abs(np.subtract(source.size, target.size)))
    samples = ((pixel_grid((_SAMPLES, _SAMPLES)).reshape(-1, 2) + 0.5) * target.size / _SAMPLES).astype(int)
    window = (int(2 * radius[0] + 1), int(2 * radius[1] + 1))
    sampled = data_term(target, source, samples, np.tile(-radius, (len(samples), 1)), window, _ALPHA)

    costs = []
    edges = []
    first = 0  # The number of the level's first cell.
    for side in (2**level for level in range(_LEVELS)):
        costs.append(sampled.reshape(side, _SAMPLES // side, side, -1, *window[::-1]).mean((1, 3)))
        edges.append(first + grid_edges(side, side))
        if side > 1:
            x, y = pixel_grid((side, side)).reshape(-1, 2).T
            parents = first - side**2 // 4 + y // 2 * (side // 2) + x // 2
            edges.append(np.column_stack([parents, first + np.arange(side**2)]))
        first += side**2
    stacked = np.concatenate([level.reshape(-1, *window[::-1]) for level in costs])
    picks = minimise(stacked, np.tile(-radius, (first, 1)), np.concatenate(edges), _SMOOTHNESS, _SMOOTHNESS_CAP, 15)

    # A pixel's one edge is to its cell, so its best flow follows from that cell's.
    points = pixel_grid(target.size).reshape(-1, 2)
    x, y = (points * side // target.size).T
    corners = picks[first - side**2 + y * side + x] - _PIXEL_RADIUS
    span = 2 * _PIXEL_RADIUS + 1
    steps = np.abs(np.arange(span) - _PIXEL_RADIUS)
    smoothness = _PIXEL_SMOOTHNESS * np.add.outer(steps, steps)
    own = data_term(target, source, points, corners, (span, span), _ALPHA) + smoothness
    best = np.divmod(own.reshape(len(points), -1).argmin(1), span)
    return (corners + np.column_stack(best[::-1])).reshape(*target.labels.shape, 2)
