from functools import cache

import pytest
import torch

from compositor.core.coco import read_split
from compositor.networks import runtime, weights
from compositor.networks.weights import Weights, WeightsError


@pytest.fixture
def stored(tmp_path):
    file = Weights(tmp_path / "head.safetensors", "head 1")
    runtime.store(torch.nn.Linear(3, 2), file, {7, 5})
    return file


def test_weights_record_their_photos(stored):
    assert stored.read()[1]["photos"] == [5, 7]


@pytest.mark.parametrize("other", [torch.nn.Linear(4, 2), torch.nn.Linear(3, 2, bias=False)])
def test_weights_of_another_shape_are_an_error(stored, other):
    with pytest.raises(WeightsError, match="does not fit"):
        runtime.restore(other, stored)


def test_weights_of_another_kind_are_an_error(stored):
    with pytest.raises(WeightsError, match="not for 'head 2'"):
        Weights(stored.path, "head 2").read()


def test_a_damaged_file_is_an_error(stored):
    stored.path.write_bytes(stored.path.read_bytes()[:-3])
    with pytest.raises(WeightsError, match="Cannot read"):
        stored.read()


@cache
def ids(shared, split):
    return {photo.id for photo in read_split(shared / "coco", split)}


@pytest.mark.parametrize("shipped", weights.ALL, ids=lambda file: file.path.stem)
def test_the_shipped_weights_saw_only_train(shipped, shared):
    seen = set(shipped.read()[1]["photos"])
    assert seen or shipped is weights.PARSER, "Only the parser learns from no photo of COCO."
    assert seen <= ids(shared, "train") or shipped is weights.BRIDGE, "Only the bridge sees more of COCO's train2017."
    assert not seen & (ids(shared, "val") | ids(shared, "scenes"))
