"""Fits the critic to model-labelled ratings of composites, which docs/review.md describes."""

import numpy as np

from compositor.assets import ASSETS
from compositor.core.geometry import Array
from compositor.networks.weights import Weights

_PENALTY = 3000
"""Of the ridge regression, on features of unit spread."""
_FOLDS = 8


def train(weights: Weights) -> None:
    """Writes the probe, and records its correlation with the ratings of held-out backgrounds."""
    with np.load(ASSETS / "labels" / "ratings.npz") as rated:
        sizes = _within_grids(np.log(rated["shares"])[..., None])
        values = _within_grids(np.dstack([rated["scores"], rated["features"].astype(np.float32)]))
        folds = np.repeat(rated["backgrounds"], rated["scores"].shape[1]) % _FOLDS
        photos = set(rated["photos"].tolist())
    # The critic chooses among people of one size, so what size explains is taken out.
    values -= sizes @ np.linalg.lstsq(sizes, values)[0]
    scores, features = values[:, 0], values[:, 1:] / values[:, 1:].std()
    held_out = np.empty(len(scores))
    for fold in range(_FOLDS):
        held = folds == fold
        held_out[held] = features[held] @ _ridge(features[~held], scores[~held])
    agreement = round(float(np.corrcoef(held_out, scores)[0, 1]), 3)
    weights.write({"probe": _ridge(features, scores)}, photos, ratings=len(scores), correlation=agreement)


def _within_grids(values: Array) -> Array:
    """From (grids, 4, D) to (grids × 4, D), less each grid's mean, which is mostly its background's doing."""
    return (values - values.mean(1, keepdims=True)).reshape(-1, values.shape[-1])


def _ridge(features: Array, scores: Array) -> Array:
    return np.linalg.solve(features.T @ features + _PENALTY * np.eye(features.shape[1]), features.T @ scores)
