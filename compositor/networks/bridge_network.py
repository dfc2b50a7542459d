"""The bridge: a small network that stands in for DETR's ResNet, working from DINOv2's patches in place of pixels."""

import torch
from torch import nn
from torch.nn import functional

from compositor.networks.scene_network import FEATURES

CHANNELS = 256
"""Of what DETR's transformer is given."""
_PATCH_WIDTH = 192
_WIDTH = 320
_BLOCKS = 3


class Block(nn.Module):
    """Mixes each cell with its neighbours, and then its channels with each other (Liu et al., 2022)."""

    def __init__(self) -> None:
        super().__init__()
        self.neighbours = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1, groups=_WIDTH)
        self.channels = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        return cells + self.channels(cells + self.neighbours(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))


class BridgeNetwork(nn.Module):
    mean: torch.Tensor
    spread: torch.Tensor
    """Of each channel of the ResNet's output, over the training photos."""

    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(FEATURES, _PATCH_WIDTH), nn.GELU())
        self.gather = nn.Conv2d(_PATCH_WIDTH, _WIDTH, 3, stride=2, padding=1)
        self.direct = nn.Linear(FEATURES, _WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(_BLOCKS)), nn.Linear(_WIDTH, CHANNELS))
        self.register_buffer("mean", torch.zeros(CHANNELS))
        self.register_buffer("spread", torch.ones(CHANNELS))

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """From (N, R, C, 384) patches to (N, rows, columns, CHANNELS) features, on a grid half as fine, rounded up."""
        even = [(count + 1) // 2 * 2 for count in patches.shape[1:3]]
        planes = functional.interpolate(patches.permute(0, 3, 1, 2), even, mode="bilinear")
        detail = self.gather(self.read(planes.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        means = functional.avg_pool2d(planes, 2).permute(0, 2, 3, 1)
        return self.mean + self.spread * self.blocks(detail + self.direct(means))
