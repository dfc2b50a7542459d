"""PyTorch's device and number format, and the loading of networks onto them."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
import transformers

from compositor.core.geometry import Array
from compositor.networks.catalogue import IMAGENET_MEAN, IMAGENET_STD, Backbone, fetch
from compositor.networks.devices import allows_bf16, usable_gpus
from compositor.networks.loading import LOADING
from compositor.networks.weights import Weights, WeightsError

LARGEST_BATCH = 16
Module = TypeVar("Module", bound=torch.nn.Module)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    """The first usable GPU, or else the CPU."""
    usable = usable_gpus()
    return torch.device("cuda", usable[0]) if usable else torch.device("cpu")


@contextmanager
def autocast(on: torch.device | None = None, enabled: bool = True) -> Iterator[None]:
    """float16 on CUDA, and bfloat16 on a CPU that has instructions for it. Weights stay in float32."""
    if (on or device()).type == "cuda":
        precision = torch.autocast("cuda", torch.float16, enabled)
    else:
        precision = torch.autocast("cpu", torch.bfloat16, enabled and has_bf16())
    with precision, _without_subnormals():
        yield


@contextmanager
def _without_subnormals() -> Iterator[None]:
    """Attention weights underflow, and arithmetic on subnormal numbers is many times slower.

    PyTorch's threads keep the setting of whoever starts them. The caller's must not: SciPy's KD-tree would crash.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@cache
def has_bf16() -> bool:
    return allows_bf16() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def load(architecture: Any, backbone: Backbone, **options: Any) -> Any:
    """A pretrained transformers model on `device()`, frozen for inference."""
    with LOADING, _without_subnormals():
        return architecture.from_pretrained(fetch(backbone), **options).to(device()).eval().requires_grad_(False)


class Batched:
    """Runs a module on `device()`. Calls that arrive during a pass are joined, up to `largest`, into the next one."""

    def __init__(self, module: torch.nn.Module, exact: bool, largest: int) -> None:
        self.module = module
        self.exact = exact
        self.largest = largest
        self._busy = threading.Lock()
        self._waiting: deque[tuple[Sequence[Array], Future[list[Array]]]] = deque()

    def __call__(self, *inputs: Array) -> list[Array]:
        answer: Future[list[Array]] = Future()
        self._waiting.append((inputs, answer))
        with self._busy:
            while not answer.done():
                self._run_waiting()
        return answer.result()

    def _run_waiting(self) -> None:
        by_shape = defaultdict(list)
        for _ in range(min(len(self._waiting), self.largest)):
            inputs, answer = self._waiting.popleft()
            by_shape[tuple(batch.shape for batch in inputs)].append((inputs, answer))
        for alike in by_shape.values():
            calls, answers = zip(*alike, strict=True)
            try:
                outputs = [np.split(output, len(calls)) for output in self._within_memory(_joined(calls))]
            except Exception as error:
                for answer in answers:
                    answer.set_exception(error)
            else:
                for answer, *own in zip(answers, *outputs, strict=True):
                    answer.set_result(own)

    def _within_memory(self, inputs: Sequence[Array]) -> list[Array]:
        """When memory runs out the batch is halved, and a lone picture goes to the CPU."""
        # The retry is outside the handler, whose traceback would keep the failed attempt's tensors alive.
        with suppress(torch.OutOfMemoryError):
            return self._run(inputs, device())
        torch.cuda.empty_cache()
        if len(inputs[0]) == 1:
            return self._run(inputs, torch.device("cpu"))
        halves = zip(*(np.array_split(batch, 2) for batch in inputs), strict=True)
        return _joined([self._within_memory(half) for half in halves])

    def _run(self, inputs: Sequence[Array], on: torch.device) -> list[Array]:
        self.module.to(on)
        with torch.no_grad(), autocast(on, not self.exact):
            return [array(output) for output in self.module(*(torch.tensor(batch, device=on) for batch in inputs))]


def _joined(groups: Sequence[Sequence[Array]]) -> list[Array]:
    """The groups' first batches as one, then their second ones, and so on."""
    return [np.concatenate(batches) for batches in zip(*groups, strict=True)]


def normalised(images: torch.Tensor) -> torch.Tensor:
    """From (N, H, W, 3) uint8 sRGB to the (N, 3, H, W) that networks trained on ImageNet expect."""
    scaled = images.float() / 255
    return ((scaled - scaled.new_tensor(IMAGENET_MEAN)) / scaled.new_tensor(IMAGENET_STD)).permute(0, 3, 1, 2)


def tensor(values: Array) -> torch.Tensor:
    return torch.tensor(values, device=device()).float()


def array(values: torch.Tensor) -> Array:
    return values.detach().float().cpu().numpy()


def restore(module: Module, weights: Weights) -> Module:
    """Load weights into one of our networks, for inference. Every tensor must be there, and have the right shape."""
    try:
        module.load_state_dict({name: torch.tensor(t) for name, t in weights.read()[0].items()})
    except RuntimeError as error:
        raise WeightsError(f"{weights.path} does not fit {type(module).__name__}: {error}") from error
    return module.to(device()).eval().requires_grad_(False)


def store(module: torch.nn.Module, weights: Weights, photos: set[int], **facts: Any) -> None:
    """Save a module's tensors. See `Weights.write`."""
    weights.write({name: t.cpu().numpy() for name, t in module.state_dict().items()}, photos, **facts)
