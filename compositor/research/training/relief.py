"""Trains the relief network on rendered people, each under ever new light and in ever new colours."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import trange

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, resize
from compositor.lighting.relief import INPUTS, SHADING_SCALE, WIDTHS, inputs, unet
from compositor.networks.weights import Weights
from compositor.render.body import normals
from compositor.research.bodies.mannequin import Mannequin
from compositor.research.bodies.painting import painted
from compositor.research.bodies.tracing import Traced, traced

EPOCHS = 32
_FIGURES = 1200
_HELD_OUT = 60
_TEXTURES = 200
_BATCH = 12


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def wide(before: int, after: int) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after))

        def pointwise(before: int, after: int) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(before, after, 1))

        layers = {"first": wide(INPUTS, WIDTHS[0]), "last": pointwise(WIDTHS[0], 4)}
        layers |= {"middle": wide(WIDTHS[-1], WIDTHS[-1]), "whole": pointwise(WIDTHS[-1], WIDTHS[-1])}
        for level, (fine, coarse) in enumerate(pairwise(WIDTHS)):
            layers |= {f"down{level + 1}": wide(fine, coarse), f"across{level + 1}": wide(coarse, coarse)}
            layers |= {f"narrow{level}": pointwise(coarse, fine), f"up{level}": wide(fine, fine)}
        self.by_name = layers
        self.layers = nn.ModuleList(layers.values())

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        def convolved(name: str, values: torch.Tensor, stride: int) -> torch.Tensor:
            self.by_name[name][0].stride = (stride, stride)  # type: ignore[assignment]
            return self.by_name[name](values.movedim(-1, 1)).movedim(1, -1)

        def doubled(values: torch.Tensor) -> torch.Tensor:
            return nn.functional.interpolate(values.movedim(-1, 1), scale_factor=2, mode="bilinear").movedim(1, -1)

        return unet(values, convolved, doubled)

    def tensors(self) -> dict[str, Array]:
        """As `lighting.relief` reads them, with each batch norm folded into its convolution."""
        found: dict[str, Array] = {}
        for name, layer in self.by_name.items():
            plain = nn.utils.fuse_conv_bn_eval(*layer) if len(layer) > 1 else layer[0]
            kernel, bias = (tensor.detach() for tensor in plain.parameters())
            found |= {f"{name}.kernel": kernel.permute(2, 3, 1, 0).numpy(), f"{name}.bias": bias.numpy()}
        return found


def train(photos: list[CocoPhoto], data: Path, weights: Weights, epochs: int = EPOCHS) -> None:
    """`photos` only give patterns for the clothes. The record has the normals' mean error on held-out figures."""
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    photos = photos[:: max(len(photos) // _TEXTURES, 1)]
    textures = [resize(photo.pixels(), (256, 256)) for photo in photos]
    mannequin = Mannequin(data)
    figures = [traced(mannequin.figure(random), random) for _ in trange(_FIGURES, desc="Rendering people")]
    network = _Network()
    steps = epochs * (_FIGURES - _HELD_OUT) // _BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps)
    for _ in trange(steps, desc="Training the relief network"):
        chosen = [figures[index] for index in random.integers(_HELD_OUT, _FIGURES, _BATCH)]
        shown, truth, inside = map(torch.tensor, _examples(chosen, textures, random))
        loss = nn.functional.smooth_l1_loss(network(shown)[inside], truth[inside], beta=0.2)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    errors = _errors(network.eval(), *_examples(figures[:_HELD_OUT], textures, random))
    weights.write(network.tensors(), {photo.id for photo in photos}, figures=_FIGURES, degrees=errors)


def _examples(figures: list[Traced], textures: list[Array], random: np.random.Generator) -> list[Array]:
    """The network's inputs, its true outputs, and a bool mask of each figure. Half are mirrored."""
    rows = []
    for figure in figures:
        if random.random() < 0.5:
            figure = Traced(*(part[:, ::-1] for part in figure))
            figure = figure._replace(normals=figure.normals * np.array([-1, 1, 1], np.float16))
        colour, alpha, relief = painted(figure, textures, random)
        truth = np.dstack(relief) * np.array([1, 1, 1, SHADING_SCALE], np.float32)
        rows.append((inputs(colour, alpha), truth, figure.materials > 0))
    return [np.array(column) for column in zip(*rows, strict=True)]


def _errors(network: _Network, shown: Array, truth: Array, inside: Array) -> dict[str, float]:
    """In degrees: of the network's normals, and of those of an inflated outline."""

    def whole(maps: Array) -> Array:
        slant = maps[inside][:, :2]
        return np.column_stack([slant, np.sqrt((1 - np.square(slant).sum(1)).clip(0))])

    guesses = {
        "network": network(torch.tensor(shown)).detach().numpy(),
        "outline": np.array([normals(mask.astype(np.float32)) for mask in inside]),
    }
    return {
        name: round(float(np.degrees(np.arccos(np.vecdot(whole(maps), whole(truth)).clip(-1, 1))).mean()), 1)
        for name, maps in guesses.items()
    }
