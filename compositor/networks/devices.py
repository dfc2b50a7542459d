"""What this machine can run networks on."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def gpus() -> int:
    """How many CUDA devices this process may use."""
    has_driver = Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()
    return import_module("torch").cuda.device_count() if has_driver else 0


def allows_bf16() -> bool:
    return os.environ.get("PASSERBY_BF16") != "0"
