import numpy as np
import pytest

from compositor.core.coco import read_split
from compositor.networks.weights import Weights
from compositor.research.training import light


@pytest.fixture
def photos(write_coco):
    return read_split(write_coco("train2017", [[(1, 40, 100, 50, 120)], [(1, 220, 20, 70, 160)]]), "train")


@pytest.fixture
def target(tmp_path):
    return Weights(tmp_path / "trained.safetensors", "test")


def test_the_colour_network_trains(photos, target):
    light.train(photos, target, epochs=3)
    tensors, record = target.read()
    assert record["people"] == 2
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
