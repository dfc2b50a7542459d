"""The scene network: a small convolutional head that reads a photo's layout and light from DINOv2's patches."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from compositor.networks.classes import CELLS_PER_PATCH, SURFACES, TRAITS

FEATURES = 384
_WIDTH = 128
_DILATIONS = (1, 2, 4, 1)
_USUAL_ROWS = 27
_POLLS = 5
"""The patches vote on horizon, scale, lens, sun and its direction, each with weights of its own."""


class Outputs(NamedTuple):
    """For a batch of B photos. Lengths are fractions of a photo's height, and angles are in radians."""

    surfaces: torch.Tensor
    """(B, rows, columns, len(SURFACES)) logits."""
    traits: torch.Tensor
    """(B, rows, columns, len(TRAITS)) logits."""
    scale: torch.Tensor
    """(B, rows, columns): the log height of an adult as far away as what each cell shows."""
    horizon: torch.Tensor
    log_slope: torch.Tensor
    """Of an adult's height against their foot row."""
    log_focal: torch.Tensor
    roll: torch.Tensor
    convergence: torch.Tensor
    sun: torch.Tensor
    """The logit of direct sunlight."""
    log_length: torch.Tensor
    direction: torch.Tensor
    """(B, 2): where shadows fall, to the right and towards the camera. Its length is a von Mises concentration."""


class Block(nn.Module):
    """Mixes each patch with its neighbours and with the photo's mean."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.narrow = nn.Linear(_WIDTH, _WIDTH // 2)
        self.neighbours = nn.Conv2d(_WIDTH // 2, _WIDTH // 2, 3, padding=dilation, dilation=dilation)
        self.context = nn.Linear(_WIDTH, _WIDTH // 2)
        self.widen = nn.Linear(_WIDTH // 2, _WIDTH)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        normed = self.norm(hidden)
        local = self.neighbours(self.narrow(normed).relu().permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return hidden + self.widen((local + self.context(normed.mean((1, 2), keepdim=True))).relu())


class SceneNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Linear(FEATURES, _WIDTH)
        self.place = nn.Linear(4, _WIDTH)
        self.blocks = nn.Sequential(*map(Block, _DILATIONS), nn.LayerNorm(_WIDTH))
        self.maps = nn.Linear(_WIDTH, CELLS_PER_PATCH**2 * (len(SURFACES) + len(TRAITS) + 1))
        self.voters = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU())
        self.votes = nn.Linear(_WIDTH, _POLLS + 11)

    def forward(self, patches: torch.Tensor, x: torch.Tensor, y: torch.Tensor, rows: torch.Tensor) -> Outputs:
        """For any window of B photos' grids: (B, R, C, 384) patches, their places (B, R, C), and the grids' row counts.

        `y` runs from 0 at the photo's top to 1, and `x` from 0 in its middle, in the same unit.
        """
        # A patch sees sizes in patches, so a grid with more rows makes the same thing a smaller share of the photo.
        zoom = (rows / _USUAL_ROWS).log()[:, None, None]
        place = torch.stack([2 * x, 4 * y - 2, 4 * (2 * y - 1) ** 2 - 1, 3 * zoom.expand_as(y)], -1)
        hidden = self.blocks(self.read(patches) + self.place(place))
        maps = functional.pixel_shuffle(self.maps(hidden).permute(0, 3, 1, 2), CELLS_PER_PATCH).permute(0, 2, 3, 1)
        surfaces, traits, scale = maps.float().split([len(SURFACES), len(TRAITS), 1], -1)

        votes = self.votes(self.voters(hidden)).float().flatten(1, 2).permute(2, 0, 1)
        for_horizon, for_scale, for_lens, for_sun, for_direction = votes[:_POLLS].softmax(-1).unbind()
        offset, height, slope, mix, focal, roll, convergence, sun, length, right, near = votes[_POLLS:].unbind()
        y, level = y.flatten(1), zoom[:, 0]
        horizon = (for_horizon * (0.2 + 0.5 * y - 0.3 * offset)).sum(1)
        from_height = 0.5 * height - 1 - level - below_horizon(y, horizon[:, None]).log()
        return Outputs(
            surfaces=surfaces,
            traits=traits,
            scale=scale[..., 0] - 1 - zoom,
            horizon=horizon,
            log_slope=(for_scale * torch.lerp(0.5 * slope, from_height, mix.sigmoid())).sum(1),
            log_focal=(for_lens * (0.5 * focal - level)).sum(1),
            roll=0.05 * (for_lens * roll).sum(1),
            convergence=0.15 * (for_lens * convergence).sum(1),
            sun=3 * (for_sun * sun).sum(1),
            log_length=0.5 * (for_direction * length).sum(1),
            direction=2 * torch.stack([(for_direction * part).sum(1) for part in (right, near)], -1),
        )

    def predict(self, patches: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """`Outputs` for one whole photo's (1, rows, columns, 384) patches, with probabilities for logits."""
        # Counted with tensors, so that a traced graph takes any grid.
        ones = torch.ones_like(patches[..., 0])
        row, column = ones.cumsum(1), ones.cumsum(2)
        rows, columns = row[:, -1, 0], column[:, 0, -1]
        found = self(patches, (column - 0.5 - columns / 2) / rows, (row - 0.5) / rows, rows)
        return tuple(
            found._replace(surfaces=found.surfaces.softmax(-1), traits=found.traits.sigmoid(), sun=found.sun.sigmoid())
        )


def below_horizon(rows: torch.Tensor, horizon: torch.Tensor) -> torch.Tensor:
    """How far rows are below the horizon, kept positive so that a ruler above it still gives a gradient."""
    gap = rows - horizon
    return (gap + (gap**2 + 0.03**2).sqrt()) / 2 + 1e-4
