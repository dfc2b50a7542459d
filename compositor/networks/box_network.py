"""The two-branch box network of Tan et al., section 4.4 and Table 1."""

import torch
from torch import nn
from torch.nn import functional

from compositor.networks.classes import GRID


def _normed(inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False), nn.BatchNorm2d(outputs)
    )


class Bottleneck(nn.Module):
    """A residual block whose last layer has stride 2, with a projection shortcut."""

    def __init__(self, inputs: int, middle: int, outputs: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _normed(inputs, middle, 1),
            nn.ReLU(inplace=True),
            _normed(middle, middle, 3, padding=1),
            nn.ReLU(inplace=True),
            _normed(middle, outputs, 1, stride=2),
        )
        self.shortcut = _normed(inputs, outputs, 1, stride=2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.relu(self.main(x) + self.shortcut(x))


class RoiSlice(nn.Module):
    def forward(self, maps: torch.Tensor, locations: torch.Tensor) -> torch.Tensor:
        """(N, C, 3, 3): the cells whose bottom centre is each location class, with zeros beyond the grid."""
        padded = functional.pad(maps, (1, 1, 2, 0))
        cells = (divmod(location, GRID) for location in locations.tolist())
        return torch.stack([m[:, y : y + 3, x : x + 3] for m, (y, x) in zip(padded, cells, strict=True)])


class BoxNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Sequential(_normed(6, 64, 7, stride=2), nn.ReLU(inplace=True)),
            nn.MaxPool2d(3, stride=2),
            Bottleneck(64, 64, 128),
            Bottleneck(128, 64, 128),
            Bottleneck(128, 128, 512),
        )
        self.location = nn.Sequential(
            nn.Sequential(_normed(512, 64, 3, padding=2, dilation=2), nn.ReLU(inplace=True)),
            nn.Conv2d(64, 1, 3, padding=2, dilation=2),
        )
        self.size_maps = nn.Sequential(_normed(512, 512, 3, padding=2, dilation=2), nn.ReLU(inplace=True))
        self.roi = RoiSlice()
        self.size_pool = nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten())
        self.size = nn.Sequential(nn.Linear(512, 512), nn.ReLU(inplace=True), nn.Linear(512, GRID * GRID))

    def forward(self, inputs: torch.Tensor, locations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Training: location logits, and size logits at the true `locations`, each (N, 225)."""
        shared = self.trunk(inputs)
        return self.location(shared).flatten(1), self._sizes(self.size_maps(shared), locations)

    def predict(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For one (6, 480, 480) input: P(location), (225,), and P(size | location), (225, 225)."""
        shared = self.trunk(inputs[None])
        everywhere = torch.arange(GRID * GRID)
        sizes = self._sizes(self.size_maps(shared).expand(len(everywhere), -1, -1, -1), everywhere)
        return self.location(shared).flatten().softmax(0), sizes.softmax(1)

    def _sizes(self, maps: torch.Tensor, locations: torch.Tensor) -> torch.Tensor:
        return self.size(self.size_pool(self.roi(maps, locations)))
