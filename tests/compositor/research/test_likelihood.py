from types import SimpleNamespace

import numpy as np
import pytest

from compositor.core.coco import read_split
from compositor.research.evaluation import likelihood
from compositor.research.evaluation.likelihood import People, Spreads
from compositor.where.paper_input import classes


def test_the_prior_is_a_distribution_that_peaks_at_its_boxes_and_their_mirror_images():
    rows = np.array([[0.3, 0.7, 0.1, 0.3]])
    pairs = np.indices((225, 225)).reshape(2, -1).T
    joint = np.exp(likelihood.of_prior(rows, Spreads(0.02, 0.05, 0.1), pairs).sum(1)).reshape(225, 225)
    assert joint.sum() == pytest.approx(1)
    assert joint.min() > 0
    assert np.argwhere(joint > 0.9 * joint.max()).tolist() == [[10 * 15 + 4, 4 * 15 + 1], [10 * 15 + 10, 4 * 15 + 1]]


def test_scattered_boxes_are_smoothed_more_than_clustered_ones():
    def spreads(scatter):
        rows = np.random.default_rng(0).normal([0.5, 0.5, 0.1, 0.3], [scatter, scatter, 0, 0], (40, 4)).clip(0.01, 0.99)
        cells = (rows * 15).astype(int)
        true = cells[:, 1::2] * 15 + cells[:, 0::2]
        return likelihood.cross_validated(People(np.arange(40), rows, np.ones((40, 2)), true))

    assert spreads(0.2).location > spreads(0.01).location


def test_networks_are_scored_by_the_probability_that_they_give_the_true_classes(write_coco, tmp_path):
    people = [[(1, 40, 100, 50, 120)]] * 2
    write_coco("train2017", people)
    root = write_coco("val2017", people, first_id=3)
    val = read_split(root, "val")
    location, size = classes(val[0].people[0].box, val[0].size)

    def informed(_):
        locations = np.full(225, 0.5 / 224)
        locations[location] = 0.5
        sizes = np.full((225, 225), 1 / 225)
        sizes[location] = 0.75 / 224
        sizes[location, size] = 0.25
        return [locations, sizes]

    networks = SimpleNamespace(detr=lambda _: np.zeros((0, 6)), paper_boxes=informed)
    data = SimpleNamespace(train=read_split(root, "train"), val=val, cache=tmp_path, networks=networks)
    table = likelihood.measure(data, {"flat": lambda _: [np.full(225, 1 / 225), np.full((225, 225), 1 / 225)]})
    values = {name: [cell["value"] for cell in row.values()] for name, row in table.items()}
    assert values["paper"] == pytest.approx(np.log([0.5, 0.25, 0.125]))
    assert values["flat"][2] == pytest.approx(-2 * np.log(225))
    assert values["paper, less the prior"] == pytest.approx(np.subtract(values["paper"], values["prior"]))
    assert values[likelihood.SHAPED_PRIOR] == pytest.approx(values["prior"])
    assert table["paper"]["both"]["n"] == 2
