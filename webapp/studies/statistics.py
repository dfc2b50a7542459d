"""The paper's Table 2 and its tests, from each picture's share of "real" answers."""

import warnings
from itertools import combinations
from typing import NamedTuple

import numpy as np

RESAMPLES = 10_000
ALPHA = 0.05
"""The familywise level of the tests: the usual convention."""


class Score(NamedTuple):
    mean: float
    error: float
    """The bootstrap's standard error, over pictures."""
    low: float
    high: float
    """With `low`, its 95% percentile interval."""


class Comparison(NamedTuple):
    first: str
    second: str
    t: float
    p: float
    holm: float
    """`p` after Holm's correction for all the pairs."""

    @property
    def significant(self) -> bool:
        return self.holm <= ALPHA


def score(means: list[float]) -> Score:
    """A condition's score, from each of its pictures' share of "real" answers. The resampling is seeded."""
    draws = np.random.default_rng(0).choice(sorted(means), (RESAMPLES, len(means))).mean(1)
    return Score(float(np.mean(means)), float(draws.std(ddof=1)), *np.percentile(draws, [2.5, 97.5]).tolist())


def comparisons(conditions: dict[str, list[float]]) -> list[Comparison]:
    """Two-sided Student's t-tests between every pair that has two pictures each, with Holm's correction."""
    # Imported here because they take a second, which most pages should not pay.
    from scipy.stats import ttest_ind
    from statsmodels.stats.multitest import multipletests

    pairs = list(combinations([name for name, means in conditions.items() if len(means) > 1], 2))
    if not pairs:
        return []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        tests = [ttest_ind(conditions[first], conditions[second]) for first, second in pairs]
    # Two conditions with one and the same score for every picture do not differ.
    results = [(0.0, 1.0) if np.isnan(test.pvalue) else (float(test.statistic), float(test.pvalue)) for test in tests]
    adjusted = multipletests([p for _, p in results], ALPHA, "holm")[1].tolist()
    return [Comparison(*pair, *result, holm) for pair, result, holm in zip(pairs, results, adjusted, strict=True)]
