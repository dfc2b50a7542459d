"""Figures with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

import numpy as np

from compositor.core.geometry import Array

RESAMPLES = 1000


class Estimate(TypedDict):
    value: float
    low: float
    high: float
    n: int


Table = dict[str, dict[str, Estimate | None]]
"""By row, and then by column."""
Samples = list[tuple[Any, Any]]
"""Pairs of a photo's id and something measured on it."""


def estimate_with_interval(samples: Iterable[tuple[Any, Any]], statistic: Callable[[Array], Any]) -> Estimate | None:
    """The statistic with its 95% interval; None without samples. Whole photos are resampled, not people."""
    by_photo = defaultdict(list)
    for photo, value in samples:
        by_photo[photo].append(value)
    if not by_photo:
        return None
    groups = [np.array(values) for values in by_photo.values()]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    everything = np.concatenate(groups)
    value = float(statistic(everything))
    resampled = [statistic(np.concatenate([groups[i] for i in draw])) for draw in draws]
    # Resampling roughens a histogram and so lowers every correlation. Centring on the value removes that bias.
    low, high = np.percentile(resampled, [2.5, 97.5]) + value - np.median(resampled)
    return Estimate(value=value, low=float(low), high=float(high), n=len(everything))


def ratio_of_sums(pairs: Array) -> float:
    return float(pairs[:, 0].sum() / max(pairs[:, 1].sum(), 1e-12))


def correlation(first: Array, second: Array) -> float:
    """Equation 1 of Tan et al., between two histograms; 0 if either is flat."""
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if first.std() and second.std() else 0.0
