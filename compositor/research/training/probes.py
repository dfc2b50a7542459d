"""Fits the logistic probes of `people.probes`, and predicts for each example from the other photos alone."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from compositor.core.geometry import Array

FOLDS = 5
_BIAS = 10
"""The constant input is this large, so that the penalty hardly touches the bias."""


def fit_probe(blocks: Sequence[Array], weights: Sequence[float], true: Array, classes: int, penalty: float) -> Array:
    """An (F + 1, classes) probe, for (N, F) features in blocks and (N,) class numbers.

    Each block is standardised and scaled to about its weight in length, so that ten features can count like a thousand.
    """
    features = np.hstack(blocks).astype(float)
    lengths = [np.full(b.shape[1], w / np.sqrt(b.shape[1])) for b, w in zip(blocks, weights, strict=True)]
    scale = np.concatenate(lengths) / (features.std(0) + 1e-3)
    mean = features.mean(0)
    inputs = np.column_stack([(features - mean) * scale, np.full(len(true), _BIAS)])
    wanted = np.eye(classes)[true]

    def loss(flat: Array) -> tuple[float, Array]:
        probe = flat.reshape(-1, classes)
        logs = log_softmax(inputs @ probe, 1)
        gradient = inputs.T @ (np.exp(logs) - wanted) + penalty * probe
        return penalty / 2 * flat @ flat - (logs * wanted).sum(), gradient.ravel()

    start = np.zeros(inputs.shape[1] * classes)
    probe = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x.reshape(-1, classes)
    # Rounded as it will be stored, so that the bias makes up for the rounding.
    slopes = (probe[:-1] * scale[:, None]).astype(np.float16)
    return np.vstack([slopes, _BIAS * probe[-1] - mean @ slopes])


def held_out(photos: Array, predict: Callable[[Array], Array]) -> Array:
    """A row for each example. `predict` learns from those of an (N,) bool mask, and returns a row for all N."""
    folds = np.unique(photos, return_inverse=True)[1] % FOLDS
    return np.stack([predict(folds != fold) for fold in range(FOLDS)])[folds, np.arange(len(photos))]
