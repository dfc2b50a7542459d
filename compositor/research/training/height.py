"""Trains the height head on untouched photos and strips, against real people and objects of known size."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm, trange

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Transform, size_of
from compositor.networks import runtime
from compositor.networks.heads import HeightHead, depth
from compositor.networks.weights import Weights
from compositor.research.training.features import Features
from compositor.research.training.rulers import rulers, training_crops

EPOCHS = 25
_BATCH = 32
_PATCHES = 160
"""Each step sees only this many of a crop's patches, which is quicker and regularises."""


class Example(NamedTuple):
    patches: Array
    empty: Array
    """The flat indices of the patches that show nobody."""
    targets: torch.Tensor
    """(N, 3): foot row, log height and weight. A person outside a strip still measures the rows that cross it."""


def examples_of(photo: CocoPhoto, features: Features) -> list[Example]:
    examples = []
    for crop in training_crops(photo):
        patches, unit = features.of(photo, crop), Transform.into(crop, (1, 1))
        empty = np.ones(patches.shape[:2], bool)
        for person in photo.people:
            Transform.into(crop, size_of(empty)).box(person.box).crop(empty)[:] = False
        targets = np.array([(unit.point(r.foot)[1], np.log(r.height * unit.sy), r.spread**-2) for r in rulers(photo)])
        targets = targets[targets[:, 0] < 1.1]
        if len(targets) and empty.any():
            # A crowd counts for little more than one clear person.
            targets[:, 2] /= 100 * max(targets[:, 2].sum() / 100, 1) ** 0.7
            examples.append(Example(patches, np.flatnonzero(empty), torch.tensor(targets, dtype=torch.float32)))
    return examples


def fit(examples: list[Example], epochs: int = EPOCHS) -> HeightHead:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    head = HeightHead().to(runtime.device())
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.3)
    batches = max(len(examples) // _BATCH, 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=epochs * batches)
    for _ in trange(epochs, desc="Training the height head"):
        for indices in np.array_split(random.permutation(len(examples)), batches):
            batch = [examples[index] for index in indices]
            patches, rows, counts = (
                runtime.tensor(np.stack(x)) for x in zip(*(_draw(e, random) for e in batch), strict=True)
            )
            with runtime.autocast():
                horizon, log_slope = head(patches + 0.5 * torch.randn_like(patches[:, :1]), rows, counts)
            targets = pad_sequence([example.targets for example in batch], batch_first=True).to(runtime.device())
            feet, truth, weight = targets[..., None].unbind(-2)
            error = log_slope[:, None] + depth(feet, horizon[:, None]).log() - truth
            loss = (weight * (1 + (error / 0.2) ** 2).log()).sum(1).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    return head.eval().requires_grad_(False)


def train(photos: list[CocoPhoto], features: Features, weights: Weights, epochs: int = EPOCHS) -> None:
    examples = [example for photo in tqdm(photos, "Embedding crops") for example in examples_of(photo, features)]
    runtime.store(fit(examples, epochs), weights, {photo.id for photo in photos})


def _draw(example: Example, random: np.random.Generator) -> tuple[Array, Array, int]:
    """Some patches, their rows, and the grid's row count. Mostly people are hidden, so that the place must tell."""
    count, columns = example.patches.shape[:2]
    chosen = random.choice(example.empty if random.random() < 0.7 else count * columns, _PATCHES)
    return example.patches[chosen // columns, chosen % columns], (chosen // columns + 0.5) / count, count
