import numpy as np
import pytest
import torch

from compositor.core.coco import read_split
from compositor.networks import runtime
from compositor.networks.bridge_network import BridgeNetwork
from compositor.networks.weights import Weights
from compositor.research.training import bridge, light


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


@pytest.mark.slow
def test_the_bridge_learns_from_further_photos_but_from_none_of_another_split(write_coco, target, tmp_path):
    coco = write_coco("train2017", [[(3, 40, 100, 50, 50)]])
    write_coco("scenes", [[]], first_id=7)
    further = tmp_path / "further"
    further.mkdir()
    for name in ("0001", "0007", "0008", "notes"):
        (further / f"{name}.jpg").write_bytes((coco / "scenes" / "7.jpg").read_bytes())
    bridge.train(read_split(coco, "train"), further, tmp_path, target, epochs=40)
    assert target.read()[1]["photos"] == [1, 8]
    network = runtime.restore(BridgeNetwork(), target)
    with np.load(tmp_path / "bridge" / "8.npz") as stored:
        found = network(runtime.tensor(stored["patches"][None]))[0]
        true = runtime.tensor(stored["features"]).permute(1, 2, 0)
    assert torch.dist(found, true) < 0.7 * torch.dist(network.mean, true)
