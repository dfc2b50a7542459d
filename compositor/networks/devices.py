"""What this machine can run networks on."""

import json
import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))
"""Linux's NVIDIA driver makes the first, and WSL the second."""
_PROBE_SECONDS = 120
_PROBING = threading.Lock()


def gpus() -> int:
    """How many CUDA devices this process can run networks on."""
    return len(usable_gpus())


def usable_gpus() -> tuple[int, ...]:
    """PyTorch's index of each visible CUDA device that can run a kernel. The others are reported once, on stderr."""
    with _PROBING:
        return _usable_gpus()


def allows_bf16() -> bool:
    return os.environ.get("PASSERBY_BF16") != "0"


def allows_int8() -> bool:
    return os.environ.get("PASSERBY_INT8") != "0"


@cache
def _usable_gpus() -> tuple[int, ...]:
    if not any(file.exists() for file in DRIVER_FILES):
        return ()
    failures = _probe()
    usable = tuple(index for index, failure in enumerate(failures) if failure is None)
    instead = "another GPU" if usable else "the CPU"
    for index, failure in enumerate(failures):
        if failure is not None:
            print(f"GPU {index} cannot be used, so Passerby uses {instead}: {failure}", file=sys.stderr)
    return usable


def _probe() -> list[str | None]:
    """For each visible device, why it fails, or None.

    A child process tries them: a bad driver can abort or hang its caller, and CUDA keeps memory on each device it used.
    """
    command = [sys.executable, "-P", str(Path(__file__).with_name("gpu_probe.py"))]
    try:
        finished = subprocess.run(command, capture_output=True, check=True, timeout=_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        return [f"it did not answer in {_PROBE_SECONDS} seconds."]
    except subprocess.CalledProcessError as error:
        return [f"PyTorch stopped with status {error.returncode} while trying it."]
    return json.loads(finished.stdout)
