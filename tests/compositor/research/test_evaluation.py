import json

import numpy as np
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from compositor.networks import weights
from compositor.research.evaluation import critic, report
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.measures import Inputs
from compositor.research.evaluation.statistics import auc, correlation, estimate_with_interval, share_with_interval
from compositor.who.manifest import Manifest
from webapp.pool.database import DatabasePool


def test_an_interval_is_as_wide_as_the_photos_warrant():
    values = np.random.default_rng(0).normal(size=400)
    apart = estimate_with_interval(enumerate(values), np.mean)
    repeated = estimate_with_interval([pair for pair in enumerate(values) for _ in range(5)], np.mean)
    assert apart["high"] - apart["low"] == pytest.approx(2 * 1.96 / 20, rel=0.15)
    assert repeated["high"] == pytest.approx(apart["high"])
    assert estimate_with_interval([], np.mean) is None


def test_an_interval_is_not_shifted_towards_the_value():
    """A resample of 100 different values holds about 63 of them."""
    distinct = estimate_with_interval(enumerate(range(100)), lambda values: len(set(values)))
    assert distinct["value"] == 100
    assert 55 < distinct["low"] < distinct["high"] < 72


def test_a_share_of_none_still_has_an_interval_and_repeats_do_not_narrow_it():
    once = share_with_interval((photo, False) for photo in range(20))
    thrice = share_with_interval((photo % 20, False) for photo in range(60))
    assert once["high"] == thrice["high"] == pytest.approx(1.96**2 / (20 + 1.96**2), abs=1e-4)


def test_auc_counts_ordered_pairs_and_half_of_ties():
    assert auc(np.array([(1, 0), (2, 0), (2, 1), (3, 1)])) == 3.5 / 4


def test_the_critic_finds_a_real_difference_and_none_in_noise():
    random = np.random.default_rng(0)
    photos = np.repeat(range(40), 2)
    labels = np.tile([False, True], 40)
    noise = random.normal(size=(80, 300)) + random.normal(size=(40, 300))[photos]

    def held_out_auc(values):
        return auc(np.column_stack([critic.held_out_scores(values, labels, photos), labels]))

    assert 0.35 < held_out_auc(noise) < 0.65
    assert held_out_auc(noise + 0.6 * labels[:, None]) > 0.95


def test_correlation_ignores_the_number_of_samples():
    counts = np.array([[1, 5], [0, 2]])
    assert correlation(counts, 10 * counts) == pytest.approx(1)


@pytest.mark.slow
def test_the_report_measures_only_photos_that_were_never_seen(write_coco, lawn, tmp_path, db):
    trained_on = weights.PAPER.read()[1]["photos"][-1]
    write_coco("train2017", [[(1, 130, 50, 40, 90)], [(1, 40, 100, 50, 120), (1, 220, 20, 70, 160)]])
    coco = write_coco("val2017", [[(1, 40, 100, 50, 120)]] * 2, first_id=trained_on)
    data = EvaluationData(coco, tmp_path / "cache", Manifest(settings.STARTER_DIR), limit=1)
    assert [photo.id for photo in data.val] == [trained_on + 1]

    inputs = Inputs(data, DatabasePool(), [lawn], [])
    report.evaluate(inputs, tmp_path / "out")
    written = json.loads((tmp_path / "out" / "figures.json").read_bytes())
    assert written["skipped"] == 1
    assert set(written["figures"]["height_on_strips"]) == {"default", "paper", "baseline1"}
    assert written["figures"]["placed"]["default"]["value"] == 1
    assert (tmp_path / "out" / "report.html").read_text().count("<img") == 8
    assert written["tables"]["Cut-outs: mean Jaccard with COCO's outline"]["val, everyone: all four"]["best"]["n"] == 1

    findings = report.evaluate(inputs, tmp_path / "part", only=["heights"])
    assert set(findings.figures) == {"height_on_strips", "height_among_neighbours"}
    assert list(report.text_tables(findings)) == ["Methods"]
    assert "<img" not in (tmp_path / "part" / "report.html").read_text()


def test_an_unknown_measure_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(CommandError, match=r"no measure named crtic.*critic"):
        call_command("evaluate", "--coco", tmp_path, "--only", "heights,crtic")
