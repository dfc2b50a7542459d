"""The probe runs for real, against a stand-in for PyTorch."""

import pytest

from compositor.networks import devices

TORCH = """
import os, time, types
from unittest.mock import MagicMock

float16 = None
conv2d = MagicMock()
cuda = types.SimpleNamespace(device_count=lambda: len(CARDS))

def ones(*shape, dtype, device):
    card = CARDS[int(device.removeprefix("cuda:"))]
    if card == "old":
        raise RuntimeError("CUDA error: no kernel image is available\\nAdvice on debugging")
    if card == "crashes":
        os._exit(3)
    if card == "hangs":
        time.sleep(60)
    return MagicMock()
"""


@pytest.fixture
def install(monkeypatch, tmp_path):
    def install(cards):
        (tmp_path / "torch.py").write_text(f"CARDS = {cards!r}\n{TORCH}")

    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(devices, "DRIVER_FILES", [tmp_path])
    devices._usable_gpus.cache_clear()
    yield install
    devices._usable_gpus.cache_clear()


@pytest.mark.parametrize(
    ("cards", "usable", "said"),
    [
        ([], (), ""),
        (["good", "good"], (0, 1), ""),
        (["old"], (), "the CPU: CUDA error: no kernel image is available"),
        (["old", "good"], (1,), "another GPU: CUDA error: no kernel image is available"),
        (["crashes"], (), "the CPU: PyTorch stopped with status 3 while trying it."),
    ],
)
def test_only_gpus_that_run_a_kernel_count_and_the_rest_are_reported_once(install, capsys, cards, usable, said):
    install(cards)
    assert devices.usable_gpus() == usable
    assert devices.gpus() == len(usable)
    assert capsys.readouterr().err == (said and f"GPU 0 cannot be used, so Passerby uses {said}\n")


def test_a_driver_that_hangs_is_given_up(install, monkeypatch, capsys):
    install(["hangs"])
    monkeypatch.setattr(devices, "_PROBE_SECONDS", 0.2)
    assert devices.gpus() == 0
    assert "uses the CPU: it did not answer" in capsys.readouterr().err
