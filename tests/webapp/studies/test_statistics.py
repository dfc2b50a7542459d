import math

import numpy as np
import pytest

from webapp.studies.statistics import comparisons, score

TABLE = {"a": [0.2, 0.4, 0.6], "b": [0.5, 0.7, 0.9], "c": [0.8, 0.9, 1.0]}


def by_hand(first, second):
    """Student's t for three and three, and its two-sided p from the closed form for four degrees of freedom."""
    means = [sum(values) / 3 for values in (first, second)]
    pooled = sum((x - mean) ** 2 for values, mean in zip((first, second), means, strict=True) for x in values) / 4
    t = (means[0] - means[1]) / math.sqrt(pooled * 2 / 3)
    return t, 1 - abs(t) * (t * t + 6) / (t * t + 4) ** 1.5


def test_the_tests_agree_with_a_calculation_by_hand():
    ab, ac, bc = (by_hand(TABLE[first], TABLE[second]) for first, second in ("ab", "ac", "bc"))
    assert ac[1] < ab[1] < bc[1]
    holm = [2 * ab[1], 3 * ac[1], max(bc[1], 2 * ab[1])]
    found = comparisons(TABLE)
    assert [row[2:] for row in found] == [pytest.approx((*pair, p)) for pair, p in zip((ab, ac, bc), holm, strict=True)]
    assert [row.significant for row in found] == [False, 3 * ac[1] <= 0.05, False]


def test_the_bootstrap_agrees_with_its_closed_form():
    found = score(TABLE["a"])
    assert (found.mean, found.error) == pytest.approx((0.4, math.sqrt(0.08 / 3 / 3)), rel=0.02)
    assert (found.low, found.high) == pytest.approx((0.2, 0.6))


@pytest.mark.parametrize(("pictures", "studies", "expected"), [(80, 400, 0.94), (10, 1500, 0.91)])
def test_the_interval_covers_the_true_rate_as_often_as_the_docs_say(pictures, studies, expected):
    """In each simulated study, pictures differ in how convincing they are, and 25 participants answer at random."""
    rate = 0.4
    random = np.random.default_rng(0)
    picture_rates = random.beta(5 * rate, 5 * (1 - rate), (studies, pictures))
    scores = [score(shares.tolist()) for shares in random.binomial(25, picture_rates) / 25]
    coverage = np.mean([found.low <= rate <= found.high for found in scores])
    assert coverage == pytest.approx(expected, abs=3 * math.sqrt(expected * (1 - expected) / studies))


def test_too_little_or_constant_data_breaks_nothing():
    assert comparisons({"a": [0.5], "b": [0.1, 0.2]}) == []
    assert [row.holm for row in comparisons({"a": [1, 1], "b": [1, 1], "c": [0, 0]})] == [1, 0, 0]
