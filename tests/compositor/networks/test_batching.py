"""The path that CUDA takes, on whatever device there is."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from compositor.networks import modules, runtime, weights
from compositor.networks.catalogue import DETR
from compositor.networks.graph import graph
from tests import drawings
from workers.services import site


class Doubler(torch.nn.Module):
    def __init__(self, room, failures=0):
        super().__init__()
        self.room, self.failures, self.sizes = room, failures, []

    def forward(self, batch):
        self.sizes.append(len(batch))
        time.sleep(0.05)
        if len(batch) > self.room or len(self.sizes) <= self.failures:
            raise torch.OutOfMemoryError
        return (2 * batch,)


@pytest.mark.parametrize(("room", "failures"), [(16, 0), (2, 0), (16, 1)])
def test_threads_share_passes_and_each_gets_its_own_answer_whatever_the_memory(room, failures):
    batched = runtime.Batched(module := Doubler(room, failures), exact=True, largest=8)
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda n: batched(np.full((1, 2 + n % 2), n, np.float32))[0], range(12)))
    assert [answer.tolist() for answer in answers] == [[[2 * n] * (2 + n % 2)] for n in range(12)]
    assert max(module.sizes) > 2


def test_pytorch_and_the_converted_graphs_agree(networks):
    def in_torch(name, batch):
        return runtime.Batched(modules.BUILDERS[name]()[0], exact=True, largest=1)(batch[None])[0][0]

    image = drawings.lawn(280, 364)
    ours, theirs = networks.dino.tokens(image), in_torch("dino", image)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99
    patches = theirs[1:].reshape(26, 20, -1)
    assert networks.surfaces(patches) == pytest.approx(in_torch("scene", patches), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("grid", [(27, 36), (31, 31), (7, 124)])
def test_the_bridge_in_floats_gives_a_batch_in_pytorch_what_its_graph_gives_one_photo(grid):
    patches = np.random.default_rng(0).normal(size=(2, *grid, 384)).astype(np.float32)
    together = runtime.Batched(modules.BUILDERS["bridged-detr"]()[0], exact=True, largest=2)(patches)
    alone = graph("bridged-detr", f"{DETR.revision[:12]}-{weights.BRIDGE.version}", exact=True)(patches[1:])
    for both, second in zip(together, alone, strict=True):
        np.testing.assert_allclose(both[1:], second, atol=0.05)


def test_each_gpu_gets_a_worker(monkeypatch):
    monkeypatch.setattr(site, "usable_gpus", lambda: [0, 1])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    assert [start.args[2] for start in site._workers("network").values()] == [{"CUDA_VISIBLE_DEVICES": n} for n in "35"]
    assert len(site._workers("light")) == 1


def test_subnormal_numbers_are_flushed_only_during_a_pass():
    tiny = np.finfo(np.float32).smallest_normal
    with runtime.autocast():
        assert tiny / 2 == 0
    assert tiny / 2 > 0
