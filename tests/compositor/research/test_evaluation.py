import json

import numpy as np
import pytest
from django.conf import settings

from compositor.networks import weights
from compositor.research.evaluation import report
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import correlation, estimate_with_interval
from compositor.who.manifest import Manifest
from webapp.pool.database import DatabasePool


def test_an_interval_is_as_wide_as_the_photos_warrant():
    values = np.random.default_rng(0).normal(size=400)
    apart = estimate_with_interval(enumerate(values), np.mean)
    repeated = estimate_with_interval([pair for pair in enumerate(values) for _ in range(5)], np.mean)
    assert apart["high"] - apart["low"] == pytest.approx(2 * 1.96 / 20, rel=0.15)
    assert repeated["high"] == pytest.approx(apart["high"])
    assert estimate_with_interval([], np.mean) is None


def test_correlation_ignores_the_number_of_samples():
    counts = np.array([[1, 5], [0, 2]])
    assert correlation(counts, 10 * counts) == pytest.approx(1)


def test_the_report_measures_only_photos_that_were_never_seen(write_coco, lawn, tmp_path, db):
    trained_on = weights.PAPER.read()[1]["photos"][-1]
    write_coco("train2017", [[(1, 130, 50, 40, 90)], [(1, 40, 100, 50, 120), (1, 220, 20, 70, 160)]])
    coco = write_coco("val2017", [[(1, 40, 100, 50, 120)]] * 2, first_id=trained_on)
    data = EvaluationData(coco, tmp_path / "cache", Manifest(settings.STARTER_DIR), limit=1)
    assert [photo.id for photo in data.val] == [trained_on + 1]

    report.evaluate(data, DatabasePool(), [lawn], [], tmp_path / "out")
    written = json.loads((tmp_path / "out" / "figures.json").read_bytes())
    assert written["skipped"] == 1
    assert set(written["figures"]["height_on_strips"]) == {"default", "paper", "baseline1"}
    assert written["figures"]["placed"]["default"]["value"] == 1
    assert (tmp_path / "out" / "report.html").read_text().count("<img") == 8
    assert written["tables"]["Cut-outs: mean Jaccard with COCO's outline"]["val, everyone: all four"]["best"]["n"] == 1
