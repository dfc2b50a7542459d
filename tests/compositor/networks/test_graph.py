import subprocess
import sys

_FREE_THEN_SIGNAL = """
import gc, signal
from compositor.networks import graph, weights

first, second = (graph.graph("scene", weights.SCENE.version, exact=True) for _ in range(2))
del first
gc.collect()
del second
gc.collect()
signal.signal(signal.SIGTERM, lambda *_: print("handled"))
signal.raise_signal(signal.SIGTERM)
"""


def test_signals_are_still_handled_after_networks_are_freed():
    result = subprocess.run([sys.executable, "-c", _FREE_THEN_SIGNAL], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "handled\n")
