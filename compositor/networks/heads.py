"""The two small heads on DINOv2's patches."""

import torch
from torch import nn
from torch.nn import functional

from compositor.networks.classes import SURFACES

FEATURES = 384


class GroundHead(nn.Module):
    """Says what each patch shows, from the patch, its neighbours and the photo's mean."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.own = nn.Linear(FEATURES, width)
        self.context = nn.Sequential(nn.Dropout(0.3), nn.Linear(FEATURES, width))
        self.neighbours = nn.Conv2d(width, width, 5, padding=2, groups=width, padding_mode="replicate")
        self.classify = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, len(SURFACES)))

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        """(rows, columns, 384) → logits (rows, columns, len(SURFACES))."""
        own = self.own(patches) + self.context(patches.mean((0, 1)))
        return self.classify(own + self.neighbours(functional.gelu(own).permute(2, 0, 1)).permute(1, 2, 0))


class HeightHead(nn.Module):
    """Predicts the ground plane. Each patch votes for the horizon and for an adult's height at its own row.

    Rows and heights are fractions of the photo's height. Several small voters are averaged, as the data are few.
    """

    def __init__(self, voters: int = 4, width: int = 48) -> None:
        super().__init__()
        self.voters = voters
        self.read = nn.Linear(FEATURES, voters * width)
        self.context = nn.Linear(FEATURES, voters * width, bias=False)
        self.place = nn.Linear(3, voters * width)
        self.vote = nn.Parameter(0.02 * torch.randn(voters, width, 6))

    def forward(self, patches: torch.Tensor, rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """For any (B, N, 384) of B photos' patches, their rows (B, N) and the grids' row counts (B,).

        Returns each voter's horizon and log slope, both (B, voters).
        """
        tallness = (counts / 27).log()[:, None].expand_as(rows)
        place = self.place(torch.stack([4 * rows - 2, 4 * (2 * rows - 1) ** 2 - 1, 3 * tallness], -1))
        hidden = functional.gelu(self.read(patches) + 0.3 * self.context(patches.mean(1, keepdim=True)) + place)
        hidden = functional.dropout(hidden, 0.2, self.training).unflatten(-1, (self.voters, -1))
        votes = torch.einsum("bnvw,vwo->obnv", hidden, self.vote).float()
        offset, offset_weight, height, height_weight, slope, mix = votes
        rows = rows[..., None]
        horizon = ((0.15 + 0.5 * rows - 0.3 * offset) * offset_weight.softmax(1)).sum(1)
        from_height = 0.5 * height - 1 - tallness[..., None] - depth(rows, horizon[:, None]).log()
        either = torch.lerp(0.5 * slope, from_height, mix.sigmoid())
        return horizon, (either * height_weight.softmax(1)).sum(1)

    def predict(self, patches: torch.Tensor) -> torch.Tensor:
        """(rows, columns, 384) → the horizon, and the slope of height against row."""
        # Counted with tensors, so that a traced graph takes any grid.
        numbers = torch.ones_like(patches[..., 0]).cumsum(0)
        count = numbers[-1, :1]
        horizon, log_slope = self(patches.flatten(0, 1)[None], ((numbers - 0.5) / count).flatten()[None], count)
        return torch.stack([horizon.mean(), log_slope.mean().exp()])


def depth(rows: torch.Tensor, horizon: torch.Tensor) -> torch.Tensor:
    """The distance below the horizon, kept positive so that a ruler above it still gives a gradient."""
    gap = rows - horizon
    return (gap + (gap**2 + 0.03**2).sqrt()) / 2 + 1e-4
