"""Figures with 95% intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

import numpy as np
from statsmodels.stats.proportion import proportion_confint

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
    """The statistic with its 95% percentile bootstrap interval; None without samples.

    `samples` are pairs of a photo's id and a value. Whole photos are resampled, not people. For a statistic that
    resampling biases, such as a correlation of histograms, the interval need not contain the value.
    """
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
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(value=value, low=float(low), high=float(high), n=len(everything))


def share_with_interval(samples: Iterable[tuple[Any, bool]]) -> Estimate | None:
    """The share that are true, with Wilson's 95% interval; None without samples.

    Unlike a bootstrap interval, it does not shrink to a point when all samples agree. Each photo counts as one trial,
    however many samples it has.
    """
    pairs = list(samples)
    if not pairs:
        return None
    share = float(np.mean([value for _, value in pairs]))
    trials = len({photo for photo, _ in pairs})
    low, high = proportion_confint(share * trials, trials, method="wilson")
    return Estimate(value=share, low=float(low), high=float(high), n=len(pairs))


def formatted(estimate: Estimate | None, form: str) -> str:
    """As in "0.52 (0.41–0.63; 80)": the value, its interval and the number of samples. Empty for None."""
    if estimate is None:
        return ""
    return f"{estimate['value']:{form}} ({estimate['low']:{form}}–{estimate['high']:{form}}; {estimate['n']})"


def auc(rows: Array) -> float:
    """For (N, 2) rows of a score and a 0 or 1 label: the chance that a 1 outscores a 0. Ties count half."""
    differences = np.subtract.outer(rows[rows[:, 1] == 1, 0], rows[rows[:, 1] == 0, 0])
    return float((1 + np.sign(differences).mean()) / 2)


def ratio_of_sums(pairs: Array) -> float:
    """For (N, 2) rows: the sum of the first column over the sum of the second."""
    return float(pairs[:, 0].sum() / max(pairs[:, 1].sum(), 1e-12))


def correlation(first: Array, second: Array) -> float:
    """Equation 1 of Tan et al., between two histograms; 0 if either is flat."""
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if first.std() and second.std() else 0.0
