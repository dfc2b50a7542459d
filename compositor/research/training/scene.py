"""Trains the scene network on every source at once. Each picture teaches only what is known about it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array
from compositor.networks import runtime
from compositor.networks.classes import CELLS_PER_PATCH, GROUNDS, SURFACES
from compositor.networks.scene_network import Outputs, SceneNetwork, below_horizon
from compositor.networks.weights import Weights
from compositor.research.scenes import library, panoramas, photos, rendered, rooms, streets
from compositor.research.scenes.labels import Example
from compositor.research.training.features import Features
from compositor.research.training.strips import tests_scale

EPOCHS = 12
RENDERED = 1900
_BATCH = 12
_WIDTH_SHOWN = 0.6
"""Each step sees this share of a picture's columns, which is quicker and regularises."""
_HIDE_PEOPLE = 0.6
"""How often the columns that show people are blanked, so that the place itself must tell scale and sun."""
_MAPS = ("surfaces", "trust", "traits", "scale")
_NUMBERS = ("horizon", "log_focal", "roll", "convergence", "sun", "direction", "log_length")
_SPREADS = {"horizon": 0.06, "log_focal": 0.3, "roll": 0.04, "convergence": 0.12, "log_length": 0.5}
"""The error at which each loss stops growing fast."""
_WEIGHTS = {
    **{"surfaces": 12, "traits": 3, "depth": 3, "scale": 0.3, "rulers": 1, "plane": 0.3},
    **{
        "horizon": 0.7,
        "log_focal": 0.3,
        "roll": 0.3,
        "convergence": 0.3,
        "log_length": 0.3,
        "sun": 1,
        "direction": 1.5,
    },
}
"""Of the losses. By eye, so that each has a gradient of about the same size."""

Batch = dict[str, torch.Tensor]


def gather(coco: list[CocoPhoto], data: Path | None, features: Features, scenes: int = RENDERED) -> list[Example]:
    """COCO's photos; and with `data`, a folder of the other sets' repositories, those and the rendered scenes."""
    sources = {"COCO": photos.coco_examples(coco, features)}
    if data:
        sources |= {
            "rooms": rooms.examples(data, features),
            "rendered scenes": rendered.examples(
                scenes, cache(partial(library.gather, coco, data, features)), features
            ),
            "panoramas": panoramas.examples(data, features),
            "streets": streets.examples(data, features),
            "doors": photos.door_examples(data, features),
        }
    return [example for name, examples in sources.items() for example in tqdm(examples, f"Preparing {name}")]


def fit(examples: list[Example], epochs: int = EPOCHS) -> SceneNetwork:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    network = SceneNetwork().to(runtime.device())
    steps = [indices for _ in range(epochs) for indices in _batches(examples, random)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=len(steps) + 20, pct_start=0.1)
    scaler = torch.GradScaler(enabled=runtime.device().type == "cuda")
    for indices in tqdm(steps, "Training the scene network"):
        batch = _collated([examples[index] for index in indices], random)
        patches = batch["patches"] + 0.5 * torch.randn_like(batch["patches"][:, :1, :1])
        with runtime.autocast():
            outputs = network(patches * batch["shown"], batch["x"], batch["y"], batch["rows"])
        loss = torch.stack([_WEIGHTS[name] * value for name, value in _losses(outputs, batch).items()]).sum()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        scaler.step(optimizer)
        scaler.update()
        schedule.step()
    return network.eval().requires_grad_(False)


def train(coco: list[CocoPhoto], data: Path | None, features: Features, weights: Weights, epochs: int = EPOCHS) -> None:
    coco = [photo for photo in coco if not tests_scale(photo)]
    runtime.store(fit(gather(coco, data, features), epochs), weights, {photo.id for photo in coco})


def _batches(examples: list[Example], random: np.random.Generator) -> Iterator[Array]:
    """One epoch's batches of indices, each of pictures of nearly one shape."""
    order = np.argsort([len(example.patches) + random.uniform(0, 3) for example in examples])
    batches = np.array_split(order, max(len(order) // _BATCH, 1))
    return (batches[index] for index in random.permutation(len(batches)))


def _collated(examples: list[Example], random: np.random.Generator) -> Batch:
    """A random window of one size from each example."""
    height, width = np.min([example.patches.shape[:2] for example in examples], 0)
    width = max(round(_WIDTH_SHOWN * width), min(width, 16))
    parts = defaultdict(list)
    for patches, labels, _ in examples:
        rows, columns = patches.shape[:2]
        top, left = random.integers([rows - height + 1, columns - width + 1])
        window = np.s_[top : top + height, left : left + width]
        cells = tuple(slice(CELLS_PER_PATCH * side.start, CELLS_PER_PATCH * side.stop) for side in window)
        y, x = (np.mgrid[window].astype(np.float32) + 0.5) / rows
        maps = {name: getattr(labels, name)[cells] for name in _MAPS}
        # Hiding scattered patches makes the network trust neighbours, which evens out DINOv2's outlier tokens.
        shown = random.random(y.shape) > 0.08
        if random.random() < _HIDE_PEOPLE:
            people = maps["surfaces"][..., SURFACES.index("person")] & (maps["surfaces"].sum(-1) == 1)
            hidden = people.any(0).reshape(-1, CELLS_PER_PATCH).any(1)
            if hidden.mean() < 0.6:
                shown &= ~hidden
                maps["trust"] = maps["trust"] * ~hidden.repeat(CELLS_PER_PATCH)
        inputs = {"patches": patches[window], "shown": shown[..., None], "x": x - columns / rows / 2, "y": y}
        numbers = {name: getattr(labels, name) for name in _NUMBERS}
        for name, value in (inputs | maps | numbers | {"rows": rows, "rulers": labels.rulers}).items():
            parts[name].append(torch.tensor(value))
    rulers = pad_sequence([torch.zeros(1, 3), *parts.pop("rulers")], batch_first=True)[1:]
    batch = {name: torch.stack(values) for name, values in parts.items()} | {"rulers": rulers}
    return {name: values.to(runtime.device()).float() for name, values in batch.items()}


def _losses(found: Outputs, true: Batch) -> dict[str, torch.Tensor]:
    """Each is a mean over the batch, in which a picture without that label counts as 0."""
    chances = found.surfaces.softmax(-1)
    right = (chances * true["surfaces"]).sum(-1)
    visible = true["trust"] > 0
    known = ~true["traits"].isnan() & visible[..., None]
    traits = functional.binary_cross_entropy_with_logits(found.traits, true["traits"].nan_to_num(), reduction="none")
    feet, heights, weights = true["rulers"].unbind(-1)
    on_plane = found.log_slope[:, None] + below_horizon(feet, found.horizon[:, None]).log()
    concentration = found.direction.norm(dim=-1)
    towards = torch.stack([true["direction"].cos(), true["direction"].sin()], -1).nan_to_num()
    von_mises = torch.special.i0e(concentration).log() + concentration - (found.direction * towards).sum(-1)
    sun = functional.binary_cross_entropy_with_logits(found.sun, true["sun"].nan_to_num(), reduction="none")
    losses = {
        # Generalised cross-entropy (Zhang and Sabuncu, 2018), since a cluster's label is wrong for some patches.
        "surfaces": (true["trust"] * (1 - (right + 1e-6) ** 0.3)).mean(),
        "traits": ((traits * known).sum((1, 2)) / known.sum((1, 2)).clip(200)).sum(-1).mean(),
        "rulers": (weights * _robust(on_plane - heights, 0.2)).sum(1).mean(),
        "sun": (sun * ~true["sun"].isnan()).mean(),
        # A little weight on length keeps exact rendered labels from making the network too sure of real photos.
        "direction": ((von_mises + 0.03 * concentration) * ~true["direction"].isnan()).mean(),
    }
    for name, spread in _SPREADS.items():
        losses[name] = (_robust(getattr(found, name) - true[name].nan_to_num(), spread) * ~true[name].isnan()).mean()
    return losses | _scale_losses(found, true, chances.detach())


def _scale_losses(found: Outputs, true: Batch, chances: torch.Tensor) -> dict[str, torch.Tensor]:
    """The map of scale must have the right shape and level; and where it has no labels, agree with the plane."""
    known = ~true["scale"].isnan() & (true["trust"] > 0)
    count = known.sum((1, 2))
    error = (found.scale - true["scale"].nan_to_num()) * known
    level = error.sum((1, 2)) / count.clip(1)
    shape = ((error - level[:, None, None]).abs() * known).sum((1, 2)) / count.clip(200)
    cell_rows = functional.interpolate(true["y"][:, None], scale_factor=CELLS_PER_PATCH, mode="bilinear")[:, 0]
    gap = below_horizon(cell_rows, found.horizon[:, None, None])
    on_plane = (found.log_slope[:, None, None] + gap.log()).detach()
    ground = (chances[..., : len(GROUNDS)].sum(-1) > 0.8) & ~known & (gap > 0.04)
    return {
        "depth": shape.mean(),
        "scale": _robust(level, 0.2).mean(),
        "plane": ((_robust(found.scale - on_plane, 0.2) * ground).sum((1, 2)) / ground.sum((1, 2)).clip(100)).mean(),
    }


def _robust(error: torch.Tensor, spread: float) -> torch.Tensor:
    """Cauchy's loss: quadratic up to `spread`, and nearly flat beyond, so that a wrong label does little harm."""
    return ((error / spread) ** 2).log1p()
