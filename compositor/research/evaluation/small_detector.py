"""A small person detector: a head on frozen DINOv2 patches, in the manner of FCOS (Tian et al., 2019).

Boxes are x0, y0, x1, y1, as fractions of the picture. Every setting was chosen before any result was seen.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torchvision import ops

from compositor.core.geometry import Array, resize
from compositor.networks.dino import PATCH, Dino

GRID = 21
"""Every picture is squeezed to this many patches each way."""
STEPS = 300
_BATCH = 8
_WIDTH = 64
_MIDDLE = 0.3
"""A patch stands for a person if it is within this share of their width and height of their centre."""
_CENTRES = (torch.cartesian_prod(*[torch.arange(GRID)] * 2).flip(1) + 0.5) / GRID
"""(GRID², 2): each patch's x and y, row by row."""


class Example(NamedTuple):
    patches: torch.Tensor
    """(384, GRID, GRID) float16."""
    boxes: torch.Tensor
    """(GRID², 4): the box of the person whom each patch stands for."""
    is_person: torch.Tensor
    """(GRID²,) bool, as is `counts`, which is false in regions to ignore."""
    counts: torch.Tensor


def patches_of(dino: Dino, pixels: Array) -> torch.Tensor:
    """(384, GRID, GRID) float16, for (H, W, 3) uint8 sRGB."""
    tokens = dino.tokens(resize(pixels, (GRID * PATCH, GRID * PATCH)))[1:]
    return torch.tensor(tokens).T.reshape(-1, GRID, GRID).half()


def example(patches: torch.Tensor, people: Array, ignored: Array) -> Example:
    """For (N, 4) boxes of people, and (M, 4) regions to ignore. Of two people on one patch, the smaller has it."""
    boxes = torch.zeros(GRID**2, 4)
    for box in sorted(torch.tensor(people).float(), key=lambda box: -(box[2:] - box[:2]).prod()):
        reach = (_MIDDLE * (box[2:] - box[:2])).clamp(0.5 / GRID)
        boxes[((_CENTRES - (box[:2] + box[2:]) / 2).abs() <= reach).all(1)] = box
    is_person = boxes.any(1)
    counts = torch.ones(GRID**2, dtype=torch.bool)
    for box in torch.tensor(ignored):
        counts &= is_person | ~((box[:2] <= _CENTRES) & (box[2:] >= _CENTRES)).all(1)
    return Example(patches, boxes, is_person, counts)


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout2d(0.1),
            nn.Conv2d(384, _WIDTH, 1),
            nn.GroupNorm(8, _WIDTH),
            nn.ReLU(),
            nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1),
            nn.GroupNorm(8, _WIDTH),
            nn.ReLU(),
            nn.Conv2d(_WIDTH, 5, 3, padding=1),
        )

    def forward(self, patches: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For (B, 384, GRID, GRID): each patch's logit (B, GRID²), and its box (B, GRID², 4)."""
        outputs = self.layers(patches.float()).flatten(2).transpose(1, 2)
        centres = _CENTRES + outputs[..., 1:3] / GRID
        halves = outputs[..., 3:].clamp(max=3).exp() * 2 / GRID
        return outputs[..., 0] - 3, torch.cat([centres - halves, centres + halves], -1)

    @torch.no_grad()
    def detect(self, patches: torch.Tensor) -> tuple[Array, Array]:
        """The (N, 4) boxes and (N,) scores of the best 100 detections in one picture."""
        logits, boxes = (output[0] for output in self(patches[None]))
        kept = ops.nms(boxes, logits, 0.5)[:100]
        return boxes[kept].clamp(0, 1).numpy(), logits[kept].sigmoid().numpy()


def trained(sets: Sequence[Sequence[Example]], seed: int) -> Detector:
    """Each of the sets gives an equal part of every batch."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    detector = Detector()
    optimizer = torch.optim.AdamW(detector.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        drawn = [one[index] for one in sets for index in random.integers(len(one), size=_BATCH // len(sets))]
        batch = Example(*map(torch.stack, zip(*drawn, strict=True)))
        logits, boxes = detector(batch.patches)
        loss = ops.sigmoid_focal_loss(logits, batch.is_person.float())[batch.counts].sum()
        loss += ops.generalized_box_iou_loss(boxes[batch.is_person], batch.boxes[batch.is_person]).sum()
        optimizer.zero_grad()
        (loss / batch.is_person.sum().clamp(1)).backward()
        optimizer.step()
        schedule.step()
    return detector.eval()
