"""Tunes part of SAM's decoder to outline the person in a box, on COCO's own polygons.

The polygons say well what belongs to a person, and only roughly where the edge is. The target is therefore SAM's own
mask, corrected only where a whole region differs. Learning their edges too would leave a rim of background.
"""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from compositor.core.coco import CocoError, CocoPhoto
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.networks import runtime
from compositor.networks.sam import Look, Sam
from compositor.networks.sam_decoder import SamDecoder
from compositor.networks.weights import Weights
from compositor.people.refine import QUICK, look_closely
from compositor.research.training.ranker_examples import outlined_people

# Chosen on a part of `train` that was held out.
_SLIVER = 5
"""In cells of the mask, of which a person is about 100 tall. A thinner disagreement is put down to the polygon."""
_RATE = 3e-4
_BATCH = 4
_JITTER = 0.02
"""The deviation of each side of the box, as a share of its size."""


class Example(NamedTuple):
    look: Look
    """With features in half precision, which take 1.6 MB."""
    box: Box
    wanted: torch.Tensor
    """(h, w) probabilities."""


def example(decoder: SamDecoder, look: Look, box: Box, true: Array) -> Example:
    """For a box and a bool mask in the image that was looked at."""
    own = _logits(decoder, look, np.array(box)).sigmoid()
    inside = runtime.tensor(resize(true.astype(np.float32), (own.shape[1], own.shape[0])))
    differs = runtime.array((own > 0.5) != (inside > 0.5))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_SLIVER, _SLIVER))
    wrong = cv2.dilate(cv2.morphologyEx(differs, cv2.MORPH_OPEN, disc), disc) * differs
    small = look._replace(features=[level.astype(np.float16) for level in look.features])
    return Example(small, box, torch.where(runtime.tensor(wrong) > 0, inside, own))


def fit(decoder: SamDecoder, examples: list[Example], epochs: int = 3) -> None:
    tuned = decoder.tuned_part().requires_grad_()
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)])
    batches = np.array_split(order, -(-len(order) // _BATCH))
    optimizer = torch.optim.AdamW(tuned, weight_decay=0)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=len(batches) + 20, pct_start=0.1)
    for batch in tqdm(batches, "Tuning"):
        optimizer.zero_grad()
        for look, box, wanted in (examples[index] for index in batch):
            logits = _logits(decoder, look, box + random.normal(0, _JITTER, 4) * ([box.width, box.height] * 2))
            functional.binary_cross_entropy_with_logits(logits, wanted).backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1)
        optimizer.step()
        schedule.step()


def train(photos: list[CocoPhoto], weights: Weights, epochs: int = 3) -> None:
    if not (people := outlined_people(photos)):
        raise CocoError("Nobody in these photos has an outline by COCO's annotators.")
    sam = Sam()
    decoder = SamDecoder()
    examples = []
    for photo, person in tqdm(people, "Looking at people"):
        window, crop = look_closely(sam, photo.pixels(), person.box, QUICK)
        box = Transform.into(window, size_of(crop)).box(person.box)
        examples.append(example(decoder, sam.current, box, window.crop(photo.mask(person))))
    fit(decoder, examples, epochs)
    runtime.store(decoder.tuned_part(), weights, {photo.id for photo, _ in people})


def _logits(decoder: SamDecoder, look: Look, box: Array) -> torch.Tensor:
    return decoder(*map(runtime.tensor, look.inputs(box[None])))[0][0, 0, 0]
