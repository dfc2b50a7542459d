"""Runs a network, arrays in and arrays out: with OpenVINO on a CPU, and with PyTorch on CUDA.

A CPU's graphs are converted once and cached, so that composing or cutting out starts without importing PyTorch at all.
"""

import os
import platform
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.networks.devices import allows_bf16, allows_int8, gpus
from compositor.networks.loading import LOADING

Graph = Callable[..., list[Array]]
"""From one or more batches to a list of float32 batches."""

_CORES = threading.Lock()
"""A pass takes every core, so threads take turns."""

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"


def graph(name: str, version: str, exact: bool = False, rough: bool = False) -> Graph:
    """The network of that name in `modules`. Unless `exact`, it runs in 16 bits where the device has them.

    A `rough` one runs in 8 bits if `has_rough_graphs`.
    """
    with LOADING:
        if rough and has_rough_graphs():
            name, version = f"{name}-int8", f"{version}-{weights.RANGES.version}"
        return _on_cuda(name, exact) if gpus() else _on_cpu(name, version, exact)


def has_rough_graphs() -> bool:
    """Whether networks run on an x86 CPU without bfloat16, which is where 8 bits are known to be quicker."""
    if gpus() or not allows_int8() or platform.machine().lower() not in {"x86_64", "amd64"}:
        return False
    return not (allows_bf16() and "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"))


@cache
def _core() -> Any:
    """OpenVINO's one `Core`, which is never freed.

    Each gives its thread a new stack for signal handlers, and puts the former one back when it is freed. With two, that
    can be a freed stack, and the next signal, such as Ctrl-C, then kills the process.
    """
    import openvino

    return openvino.Core()


def _on_cuda(name: str, exact: bool) -> Graph:
    from compositor.networks import modules, runtime

    module, *_ = modules.BUILDERS[name]()
    return runtime.Batched(module, exact, largest=1 if exact else runtime.LARGEST_BATCH)


def _on_cpu(name: str, version: str, exact: bool) -> Graph:
    import openvino

    path = user_cache_path("passerby") / f"{name}-{version}-{openvino.__version__.partition('-')[0]}" / "graph.xml"
    _convert_once(name, path)
    options: dict[str, Any] = {"ENABLE_CPU_PINNING": False, "CACHE_DIR": str(path.parent)}
    if exact or not allows_bf16():
        options["INFERENCE_PRECISION_HINT"] = "f32"
    # OpenVINO does not write its cache of the compiled graph atomically.
    with FileLock(path.with_suffix(".lock")):
        request = _core().compile_model(path, "CPU", options).create_infer_request()

    def run(*batches: Array) -> list[Array]:
        with _CORES:
            return list(request.infer(batches).values())

    return run


def _convert_once(name: str, path: Path) -> None:
    """Make sure that `path` exists. Of the processes that need it at the same time, one converts and the rest wait."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _convert(name, path)


def _convert(name: str, path: Path) -> None:
    """Write the network as an OpenVINO graph: the XML file `path`, and its weights beside it."""
    import openvino
    import torch

    from compositor.networks import modules

    print(f"Preparing the {name} network for this CPU (once)…", file=sys.stderr)
    module, *examples = modules.BUILDERS[name]()
    shapes = [[-1, -1, -1, example.shape[-1]] for example in examples]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        converted = openvino.convert_model(module.cpu(), example_input=tuple(examples), input=shapes)
    with tempfile.TemporaryDirectory(dir=path.parent) as draft:
        openvino.save_model(converted, Path(draft, path.name), compress_to_fp16=False)
        # The .bin moves before the .xml, whose presence means that the conversion is complete.
        for file in sorted(Path(draft).iterdir()):
            file.replace(path.with_name(file.name))
