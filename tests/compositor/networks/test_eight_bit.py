import numpy as np
import pytest
import torch

from compositor.core.geometry import Box
from compositor.core.photo import read_srgb
from compositor.networks import devices, eight_bit
from compositor.networks.bundle import Networks


@pytest.mark.parametrize("is_linear", [True, False])
def test_a_rewritten_layer_gives_nearly_the_same_although_one_channel_is_far_larger(is_linear):
    torch.manual_seed(0)
    layer = torch.nn.Linear(16, 8) if is_linear else torch.nn.Conv2d(16, 8, 3, stride=2, padding=1)
    network = torch.nn.Sequential(layer).requires_grad_(False)
    values = torch.rand(100, 16) - 0.8 * is_linear
    values[:, 3] *= 40
    given = values[None] if is_linear else values.T.reshape(1, 16, 10, 10)
    exact = network(given)
    ranges = torch.stack([values.amin(0), values.mean(0), values.amax(0)]).numpy()
    eight_bit.rewrite(network, {eight_bit.key_of(layer): ranges})
    assert 0 < (network(given) - exact).std() < 0.02 * exact.std()


@pytest.mark.slow
def test_a_real_photo_is_seen_in_8_bits_as_it_is_in_floats(walker, monkeypatch):
    monkeypatch.setenv("PASSERBY_BF16", "0")
    monkeypatch.setattr(devices, "usable_gpus", tuple)
    photo = read_srgb(walker[0])
    patches = []
    people = []
    for allowed in "01":
        monkeypatch.setenv("PASSERBY_INT8", allowed)
        networks = Networks()
        patches.append(torch.tensor(networks.dino(photo)))
        found = networks.detr(photo)
        people.append(max((Box(*row[:4]) for row in found[found[:, 4] == 1]), key=lambda box: box.area))
    assert not np.array_equal(*patches)
    assert torch.cosine_similarity(*patches, dim=-1).mean() > 0.985
    assert people[0].iou(people[1]) > 0.95
