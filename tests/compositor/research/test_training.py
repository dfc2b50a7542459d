import numpy as np
import pytest
import torch

from compositor.core.coco import read_split
from compositor.networks import runtime
from compositor.networks.box_network import BoxNetwork
from compositor.networks.weights import Weights
from compositor.research.training import erased, light, paper


@pytest.fixture
def photos(write_coco):
    return read_split(write_coco("train2017", [[(1, 40, 100, 50, 120)], [(1, 220, 20, 70, 160)]]), "train")


@pytest.fixture
def examples(photos, tmp_path):
    found = erased.paper_examples(photos, tmp_path / "erased")
    erased.prepare(found, lambda _: np.zeros((0, 6)))
    return found


@pytest.fixture
def target(tmp_path):
    return Weights(tmp_path / "trained.safetensors", "test")


def test_the_box_network_overfits_a_tiny_set(examples):
    torch.manual_seed(0)
    inputs, locations, sizes = batch = torch.utils.data.default_collate([paper.Boxes(examples)[i] for i in (0, 1)])
    network = BoxNetwork().to(runtime.device())
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    losses = [paper.step(network, optimizer, batch) for _ in range(15)]
    where, how_big = network(inputs.to(runtime.device()), locations)
    assert where.argmax(1).tolist() == locations.tolist()
    assert how_big.argmax(1).tolist() == sizes.tolist()
    assert losses[-1] < losses[0] / 10


def test_preparation_and_training_resume_where_they_stopped(examples, tmp_path, target):
    erased.prepare(examples, lambda _: pytest.fail("The objects were cached."))
    paper.train(examples, tmp_path / "straight", target, epochs=2)
    straight, record = target.read()
    for epochs in (1, 2):
        paper.train(examples, tmp_path / "resumed", target, epochs)
    assert all(np.allclose(straight[name], value, atol=1e-3) for name, value in target.read()[0].items())
    assert record["photos"] == [1, 2]


def test_the_colour_network_trains(photos, target):
    light.train(photos, target, epochs=3)
    tensors, record = target.read()
    assert record["people"] == 2
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
