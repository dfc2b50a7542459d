"""The two-branch box network of Tan et al., section 4.4 and Table 1."""

import torch
from torch import nn
from torch.nn import functional

from compositor.networks.classes import GRID

DROPOUT = 0.2
"""The share of the trunk's channels, and of the size branch's features, that training drops. By eye."""


def _normed(inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False), nn.BatchNorm2d(outputs)
    )


class Bottleneck(nn.Module):
    """A residual block of stride 2, with a projection shortcut.

    Table 1 puts the stride in the last 1 × 1 layer. Taking it one layer earlier skips only values that are never read.
    """

    def __init__(self, inputs: int, middle: int, outputs: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _normed(inputs, middle, 1),
            nn.ReLU(inplace=True),
            _normed(middle, middle, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
            _normed(middle, outputs, 1),
        )
        self.shortcut = _normed(inputs, outputs, 1, stride=2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.relu(self.main(x) + self.shortcut(x))


class RoiSlice(nn.Module):
    def forward(self, maps: torch.Tensor, locations: torch.Tensor, margin: int = 0) -> torch.Tensor:
        """From (N, C, 15, 15), the 3 × 3 cells whose bottom centre is each location class, and `margin` more around.

        Cells beyond the grid are zero. With N = 1, that one map serves every location.
        """
        padded = functional.pad(maps, (1 + margin, 1 + margin, 2 + margin, margin)).expand(len(locations), -1, -1, -1)
        side = 3 + 2 * margin
        cells = (divmod(location, GRID) for location in locations.tolist())
        return torch.stack([m[:, y : y + side, x : x + side] for m, (y, x) in zip(padded, cells, strict=True)])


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
        shared = functional.dropout2d(self.trunk(inputs), DROPOUT, self.training)
        return self.location(shared).flatten(1), self._sizes(self._size_slices(shared, locations))

    def predict(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For one (6, 480, 480) input: P(location), (225,), and P(size | location), (225, 225)."""
        shared = self.trunk(inputs[None])
        sizes = self._sizes(self.roi(self.size_maps(shared), torch.arange(GRID * GRID)))
        return self.location(shared).flatten().softmax(0), sizes.softmax(1)

    def _size_slices(self, shared: torch.Tensor, locations: torch.Tensor) -> torch.Tensor:
        """`roi(size_maps(shared), locations)`, computing only the 9 cells of 225 that the slice keeps."""
        convolution, norm = self.size_maps[0].children()
        slices = functional.conv2d(
            self.roi(shared, locations, margin=2), convolution.get_parameter("weight"), dilation=2
        )
        on_grid = self.roi(torch.ones_like(shared[:, :1]), locations)
        return functional.relu(norm(slices)) * on_grid

    def _sizes(self, slices: torch.Tensor) -> torch.Tensor:
        return self.size(functional.dropout(self.size_pool(slices), DROPOUT, self.training))
