"""SIFT Flow (Liu et al., 2011), and Scale-space SIFT Flow (Qiu et al., 2014). Flows are (H, W, 2) whole pixels."""

import numpy as np

from compositor.core.geometry import Array, pixel_grid
from compositor.correspondence.belief import grid_edges, minimise
from compositor.correspondence.sift import CELL, Described, data_term, dense_sift

SCALES = (0.5, 0.7, 1.0, 1.4, 2.0)
"""How much larger than in the source something may be in the target."""

_ALPHA = 1
"""Descriptors are compared in the L1 norm, as in Liu et al."""
# The energy's weights, in units of that distance. They are our own, for our descriptors.
_SMOOTHNESS = 400.0
"""For each pixel by which two neighbours' flows differ."""
_SMOOTHNESS_CAP = 8000.0
_DATA_CAP = 1500.0
_DISPLACEMENT = 10.0
"""For each pixel by which a flow differs from stretching the target over the source."""
_TOP = 24
"""The longer side at the top of the pyramid, at most."""


def sift_flow(target: Described, source: Described) -> Array:
    """Coarse to fine: a wide search at the top, and below it a small window around twice the flow from above."""
    points = pixel_grid(target.size)
    stretch = np.rint((points + 0.5) * np.divide(source.size, target.size) - 0.5).astype(int) - points
    if max(target.size) <= _TOP:
        centres = stretch
        radius = max(max(source.size) // 3, 2)
        rounds = 20
    else:
        above = sift_flow(target.halved(), source.halved())
        centres = 2 * above[points[..., 1] // 2, points[..., 0] // 2]
        radius = 2
        rounds = 8
    corners = centres.reshape(-1, 2) - radius
    side = 2 * radius + 1
    costs = data_term(target, source, points.reshape(-1, 2), corners, (side, side), _ALPHA, _DATA_CAP)
    moved = np.abs((corners - stretch.reshape(-1, 2))[..., None] + np.arange(side)).astype(np.float32)
    costs += _DISPLACEMENT * (moved[:, 0, None, :] + moved[:, 1, :, None])
    edges = grid_edges(*target.labels.shape)
    return minimise(costs, corners, edges, _SMOOTHNESS, _SMOOTHNESS_CAP, rounds).reshape(points.shape)


def scale_space_flow(image: Array, labels: Array, source: Described) -> tuple[Array, Array]:
    """The flow and each pixel's scale. It starts from a flow at each scale, then improves scales and flow in turn."""
    stack = [Described(dense_sift(image, CELL * scale), labels) for scale in SCALES]
    points = pixel_grid(stack[0].size).reshape(-1, 2)
    edges = grid_edges(*labels.shape)
    flows = [sift_flow(target, source) for target in stack]
    for _ in range(2):
        costs = [
            data_term(target, source, points, flow.reshape(-1, 2), (1, 1), _ALPHA, _DATA_CAP)
            for target, flow in zip(stack, flows, strict=True)
        ]
        picks = minimise(np.dstack(costs), np.zeros_like(points), edges, 2 * _SMOOTHNESS, _SMOOTHNESS_CAP, 20)[:, 0]
        sift = np.array([target.sift for target in stack])[picks, points[:, 1], points[:, 0]]
        flows = [sift_flow(Described(sift.reshape(*labels.shape, -1), labels), source)] * len(SCALES)
    return flows[0], np.array(SCALES)[picks].reshape(labels.shape)
