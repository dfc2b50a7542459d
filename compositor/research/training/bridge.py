"""Trains the bridge to give, from DINOv2's patches, what DETR's ResNet gives from pixels. It needs no labels."""

import io
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, read_split
from compositor.core.files import write_whole
from compositor.core.geometry import Array, resize, size_of, size_with_area
from compositor.core.photo import read_srgb
from compositor.networks import dino, runtime
from compositor.networks.bridge_network import CHANNELS, BridgeNetwork
from compositor.networks.catalogue import DETR, DINO
from compositor.networks.graph import graph
from compositor.networks.weights import Weights
from compositor.research.training.strips import tests_scale

EPOCHS = 6
FURTHER_PHOTOS = 14_000
_FURTHER_AREA = 280 * 280
"""Further photos are seen at this size, where they cost a third as much."""
_STRIDE = 32
"""The side of one of DETR's cells, in pixels."""
_CELLS_IN_BATCH = 500
_BATCHES_IN_STEP = 2


class _Example(NamedTuple):
    patches: Array
    features: Array
    """(rows, columns, 256) float16, from DETR's ResNet."""


def train(photos: list[CocoPhoto], data: Path | None, cache: Path, weights: Weights, epochs: int = EPOCHS) -> None:
    """`data` may hold further photos from COCO's `train2017`, at any size, each named by its id."""
    own = {photo.id: photo.path for photo in photos if not tests_scale(photo)}
    further = further_photos(data, photos[0].path.parents[1]) if data else {}
    teacher = _Teacher(cache / "bridge")
    examples = [teacher.example(id, path, id in further) for id, path in tqdm((own | further).items(), "Describing")]
    runtime.store(_fit(examples, epochs), weights, {*own, *further}, epochs=epochs)


def further_photos(folder: Path, coco: Path) -> dict[int, Path]:
    """By id, the first of the folder's photos that are in no split of `coco`, since those cut across COCO's own."""
    splits = (file.stem.removeprefix("instances_") for file in coco.glob("annotations/instances_*.json"))
    ours = {photo.id for split in splits for photo in read_split(coco, split)}
    found = ((int(path.stem), path) for path in sorted(folder.glob("*.jpg")) if path.stem.isdecimal())
    return dict([(id, path) for id, path in found if id not in ours][:FURTHER_PHOTOS])


class _Teacher:
    """Runs both backbones on each photo once, and keeps what they give as a file in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._dino = graph("dino", DINO.revision[:12], rough=True)
        self._resnet = graph("detr-features", DETR.revision[:12], rough=True)

    def example(self, id: int, photo: Path, is_small: bool) -> _Example:
        path = self._folder / f"{id}.npz"
        if not path.exists():
            image = read_srgb(photo)
            size = size_of(image)
            size = size_with_area(size, _FURTHER_AREA, dino.PATCH) if is_small else dino.input_size(size)
            columns, rows = (side // dino.PATCH for side in size)
            patches = self._dino(resize(image, size)[None])[0][0, 1:].reshape(rows, columns, -1)
            cells = (columns + 1) // 2, (rows + 1) // 2
            features = self._resnet(resize(image, (_STRIDE * cells[0], _STRIDE * cells[1]))[None])[0][0]
            content = io.BytesIO()
            np.savez(content, patches=patches.astype(np.float16), features=features.astype(np.float16))
            write_whole(path, content.getvalue())
        with np.load(path) as stored:
            return _Example(stored["patches"], stored["features"].transpose(1, 2, 0))


def _fit(examples: list[_Example], epochs: int) -> BridgeNetwork:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = BridgeNetwork().to(runtime.device())
    sample = np.concatenate([example.features[::4, ::4].reshape(-1, CHANNELS) for example in examples])
    cells = runtime.tensor(sample)
    network.mean, network.spread = cells.mean(0), cells.std(0)
    batches = [batch for _ in range(epochs) for batch in _batches(examples, random)]
    steps = range(0, len(batches), _BATCHES_IN_STEP)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.95), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 2e-3, len(steps) + 20, pct_start=0.05, cycle_momentum=False
    )
    for start in tqdm(steps, "Training the bridge"):
        optimizer.zero_grad()
        for batch in batches[start : start + _BATCHES_IN_STEP]:
            patches, features = (runtime.tensor(np.stack(part)) for part in zip(*batch, strict=True))
            errors = (network(patches) - features) / network.spread.mean()
            (errors.square().mean(-1).sum() / (_BATCHES_IN_STEP * _CELLS_IN_BATCH)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    return network


def _batches(examples: list[_Example], random: np.random.Generator) -> list[list[_Example]]:
    """One epoch. The photos of a batch have the same shape."""
    by_shape = defaultdict(list)
    for index in random.permutation(len(examples)):
        by_shape[examples[index].patches.shape].append(examples[index])
    batches = []
    for alike in by_shape.values():
        count = max(round(_CELLS_IN_BATCH / alike[0].features[..., 0].size), 1)
        batches += [alike[start : start + count] for start in range(0, len(alike), count)]
    return [batches[index] for index in random.permutation(len(batches))]
