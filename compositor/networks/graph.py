"""Runs a network, arrays in and arrays out: with OpenVINO on a CPU, and with PyTorch on CUDA.

A CPU's graphs are converted once and cached, so that composing starts without importing PyTorch at all.
"""

import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from compositor.core.geometry import Array
from compositor.networks.devices import allows_bf16, gpus

Graph = Callable[[Array], list[Array]]
"""From a batch to a list of float32 batches."""

_CORES = threading.Lock()
"""A pass takes every core, so threads take turns."""

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"


def graph(name: str, version: str, exact: bool = False) -> Graph:
    """The network of that name in `modules`. Unless `exact`, it runs in 16 bits where the device has them."""
    if gpus():
        from compositor.networks import modules, runtime

        return runtime.Batched(modules.BUILDERS[name]()[0], exact, 1 if exact else runtime.LARGEST_BATCH)

    import openvino

    path = user_cache_path("passerby") / f"{name}-{version}-{openvino.__version__.partition('-')[0]}" / "graph.xml"
    if not path.exists():
        _convert(name, path)
    options: dict[str, Any] = {"ENABLE_CPU_PINNING": False}
    if exact or not allows_bf16():
        options["INFERENCE_PRECISION_HINT"] = "f32"
    request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()

    def run(batch: Array) -> list[Array]:
        with _CORES:
            return list(request.infer(batch).values())

    return run


def _convert(name: str, path: Path) -> None:
    import openvino
    import torch

    from compositor.networks import modules

    print(f"Preparing the {name} network for this CPU (once)…", file=sys.stderr)
    module, example = modules.BUILDERS[name]()
    shape = [-1, -1, -1, example.shape[-1]]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        converted = openvino.convert_model(module.cpu(), example_input=example, input=[shape])
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent.parent) as draft:
        openvino.save_model(converted, Path(draft, path.name), compress_to_fp16=False)
        path.parent.mkdir(exist_ok=True)
        # The weights go first, since the XML vouches for them.
        for file in sorted(Path(draft).iterdir()):
            file.replace(path.with_name(file.name))
