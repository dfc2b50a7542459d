"""First use from several threads. Needs no PyTorch, so that CI can also run it on the newest Python."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from compositor.networks import bundle, graph

THREADS = 8


class Loader:
    """Takes a while, and records how many calls were in progress as each one began."""

    def __init__(self):
        self.running = []
        self.overlaps = []

    def __call__(self, *_, **__):
        self.running.append(None)
        self.overlaps.append(len(self.running))
        time.sleep(0.02)
        self.running.pop()
        return object()


def together(work):
    barrier = threading.Barrier(THREADS)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(start, range(THREADS)))


def test_each_network_is_loaded_once_and_never_beside_another(monkeypatch):
    loader = Loader()
    for name in ("Dino", "Detr", "Resnet"):
        monkeypatch.setattr(bundle, name, loader)
    networks = bundle.Networks()
    found = together(lambda number: getattr(networks, ("dino", "detr", "resnet")[number % 3]))
    assert loader.overlaps == [1, 1, 1]
    assert set(found) == {networks.dino, networks.detr, networks.resnet}


def test_a_load_that_failed_is_tried_again_by_another_thread(monkeypatch):
    networks = bundle.Networks()
    monkeypatch.setattr(bundle, "Dino", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        _ = networks.dino
    monkeypatch.setattr(bundle, "Dino", Loader())
    assert len(set(together(lambda _: networks.dino))) == 1


def test_graphs_made_outside_a_bundle_take_turns(monkeypatch):
    loader = Loader()
    monkeypatch.setattr(graph, "_on_cpu", loader)
    monkeypatch.setattr(graph, "_on_cuda", loader)
    together(lambda number: graph.graph(f"network {number}", "1"))
    assert loader.overlaps == [1] * THREADS


def test_the_file_lock_alone_lets_one_caller_convert(monkeypatch, tmp_path):
    loader = Loader()

    def convert(name, path):
        loader()
        path.write_text(name)

    monkeypatch.setattr(graph, "_convert", convert)
    path = tmp_path / "dino" / "graph.xml"
    assert together(lambda _: graph._convert_once("dino", path) or path.read_text()) == ["dino"] * THREADS
    assert loader.overlaps == [1]
