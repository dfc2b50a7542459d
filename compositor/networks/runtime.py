"""Chooses the device and number format, and loads pretrained networks onto them."""

from functools import cache
from typing import Any, TypeVar

import torch
import transformers
from torchvision.transforms.v2 import functional as transforms

from compositor.geometry import Array
from compositor.networks.catalogue import IMAGENET_MEAN, IMAGENET_STD, Backbone, fetch
from compositor.networks.weights import Weights, WeightsError

Module = TypeVar("Module", bound=torch.nn.Module)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# Attention weights underflow, and arithmetic on subnormal numbers is many times slower.
torch.set_flush_denormal(True)


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def dtype() -> torch.dtype:
    """bfloat16 on a CPU that has instructions for it, where it nearly halves the time; else float32."""
    fast = device().type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if fast else torch.float32


def autocast() -> torch.autocast:
    """Mixed precision, for networks whose weights stay in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=dtype() == torch.bfloat16)


def load(architecture: Any, backbone: Backbone, precision: torch.dtype | None = None) -> Any:
    # The fused attention kernel makes no use of a CPU's bfloat16 instructions.
    attention = "eager" if dtype() == torch.bfloat16 else None
    model = architecture.from_pretrained(fetch(backbone), attn_implementation=attention)
    return model.to(device(), precision or dtype()).eval().requires_grad_(False)


def batch(*images: Array) -> torch.Tensor:
    """(H, W, 3) uint8 sRGB images of one size, as an ImageNet-normalised (N, 3, H, W) batch on the device."""
    stacked = torch.stack([torch.tensor(image) for image in images]).to(device()).permute(0, 3, 1, 2)
    return transforms.normalize(stacked / 255, IMAGENET_MEAN, IMAGENET_STD).to(dtype())


def tensor(values: Array) -> torch.Tensor:
    return torch.tensor(values, device=device()).float()


def array(values: torch.Tensor) -> Array:
    return values.detach().float().cpu().numpy()


def restore(module: Module, weights: Weights) -> Module:
    """Fill one of our networks, for inference. Every tensor must be there, and have the right shape."""
    try:
        module.load_state_dict({name: torch.tensor(t) for name, t in weights.read()[0].items()})
    except RuntimeError as error:
        raise WeightsError(f"{weights.path} does not fit {type(module).__name__}: {error}") from error
    return module.to(device()).eval().requires_grad_(False)


def store(module: torch.nn.Module, weights: Weights, photos: set[int], **facts: Any) -> None:
    weights.write({name: t.cpu().numpy() for name, t in module.state_dict().items()}, photos, **facts)
