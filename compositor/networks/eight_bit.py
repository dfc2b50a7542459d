"""Rewrites a network's layers to multiply 8-bit integers, which a CPU without bfloat16 does twice as fast as floats.

Each input channel is scaled so that inputs and weights share the rounding error (SmoothQuant; Xiao et al., 2023).
"""

import hashlib
from collections.abc import Iterator

import torch
from torch import nn
from torch.nn import functional

from compositor.core.geometry import Array

Layer = nn.Linear | nn.Conv2d
_LEVELS = 255
_LARGEST_WEIGHT = 127
_LARGEST_LINEAR_WEIGHT = 63
"""AVX2 adds pairs of products in 16 bits. A linear layer's inputs lie around 128, so larger weights would overflow."""
_SMOOTHING = 0.5
"""From 0 to 1: how much of the difference between the input channels' ranges moves into the weights."""


def layers(network: nn.Module) -> Iterator[tuple[str, Layer]]:
    """Each layer that multiplies by weights, with its path in the network."""
    return ((path, layer) for path, layer in list(network.named_modules()) if isinstance(layer, Layer))


def key_of(layer: Layer) -> str:
    """Names a layer by its first weights, since its path changes between releases of transformers."""
    return hashlib.sha256(layer.weight.detach().flatten()[:256].cpu().numpy().tobytes()).hexdigest()[:12]


def rewrite(network: nn.Module, ranges: dict[str, Array]) -> None:
    """Replace each layer whose key is in `ranges`: the (3, channels) lowest, mean and highest values of its input."""
    for path, layer in layers(network):
        if (key := key_of(layer)) in ranges:
            network.set_submodule(path, EightBit(layer, *torch.tensor(ranges[key])))
    for module in network.modules():
        first, second = (getattr(module, name, None) for name in ("fc1", "fc2"))
        # Only an activation lies between a transformer's two, so the planes need not be turned into tokens and back.
        if isinstance(first, EightBit) and isinstance(second, EightBit):
            first.gives_tokens = second.takes_tokens = False


class EightBit(nn.Module):
    """A layer that rounds its input and its weights, in a way that OpenVINO recognises and runs on integers.

    A linear layer becomes a 1 × 1 convolution, since OpenVINO's integer matrix product is no faster on AVX2.
    """

    def __init__(self, layer: Layer, low: torch.Tensor, mean: torch.Tensor, high: torch.Tensor) -> None:
        super().__init__()
        self.takes_tokens = self.gives_tokens = is_linear = isinstance(layer, nn.Linear)
        weight = layer.weight[..., None, None] if is_linear else layer.weight
        self.geometry = () if isinstance(layer, nn.Linear) else (layer.stride, layer.padding, layer.dilation)
        span = (high - low).clamp(min=0.02 * (high - low).median() + 1e-6)
        pull = weight.abs().amax((0, 2, 3))
        steps = span**_SMOOTHING / pull.clamp(min=0.02 * pull.median()) ** (1 - _SMOOTHING)
        steps *= (span / steps).max() / _LEVELS
        # A convolution pads with zeros, so its input, which follows a ReLU, is not shifted.
        zeros = (_LEVELS - (low + high) / steps) / 2 if is_linear else torch.zeros_like(steps)
        self.gain, self.zeros = (1 / steps)[:, None, None], zeros[:, None, None]

        scaled = weight * steps[:, None, None]
        largest = _LARGEST_LINEAR_WEIGHT if is_linear else _LARGEST_WEIGHT
        self.unit = scaled.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / largest
        self.whole = (scaled / self.unit).round().to(torch.int8)
        # The bias makes the output exact for the mean input.
        error = weight.sum((2, 3)) @ mean - (self.whole * self.unit).sum((2, 3)) @ (mean / steps + zeros)
        self.bias = error if layer.bias is None else error + layer.bias

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        planes = values[:, None].permute(0, 3, 1, 2) if self.takes_tokens else values
        rounded = torch.fake_quantize_per_tensor_affine(planes * self.gain + self.zeros, 1.0, 0, 0, _LEVELS)
        result = functional.conv2d(rounded, self.whole.float() * self.unit, self.bias, *self.geometry)
        return result.permute(0, 2, 3, 1).flatten(1, 2) if self.gives_tokens else result
