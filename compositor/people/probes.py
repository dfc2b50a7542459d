"""Logistic probes: the smallest classifiers on a frozen network's features."""

import numpy as np
from scipy.special import softmax

from compositor.core.geometry import Array


def probabilities(probe: Array, *blocks: Array) -> Array:
    """(..., classes), from an (F + 1, classes) probe with its bias last, and blocks that hold F features in all."""
    return softmax(np.concatenate(blocks, -1) @ probe[:-1] + probe[-1], -1)
