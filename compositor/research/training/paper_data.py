"""The box network's training samples, with augmentation."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from torch.utils.data import Dataset

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of, warp
from compositor.networks.catalogue import DETR, fetch
from compositor.research.training.box_prior import box_row, size_masses
from compositor.research.training.erased import Erased
from compositor.where import paper_input

# The strengths of the augmentation, by eye. Each is the largest change either way.
SHIFT = 0.1
"""Of the photo's width and height."""
LOG_SCALE = 0.18
LOG_EXPOSURE = 0.3
LOG_TINT = 0.1
"""For each channel."""
SATURATION = 0.5
SIZE_SPREAD = 0.15
"""A size target is spread over the classes nearby, by this standard deviation of its logarithm. By eye."""
_SMALLEST_OBJECT = 200
"""In square pixels. Smaller boxes are left out of a layout, as the detector would miss most. By eye."""
_IN_MEMORY = 2000
"""How many decoded examples are kept, at about 1 MB each."""


class Boxes(Dataset):
    """Samples of a (480, 480, 6) input, a location class, and (225,) probabilities of the size classes.

    While `epoch` is None they are the examples as they are. Otherwise they are augmented, with it as the seed.
    """

    def __init__(self, examples: Sequence[Erased]) -> None:
        self.examples = examples
        self.epoch: int | None = None
        self._decoded = lru_cache(_IN_MEMORY)(self._decode)

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> tuple[Array, int, Array]:
        image, layout, box = self._decoded(index)
        if self.epoch is not None:
            image, layout, box = augmented(image, layout, box, np.random.default_rng([self.epoch, index]))
        location, _ = paper_input.classes(box, size_of(image))
        sizes = size_masses(np.array([box_row(box, size_of(image))]), SIZE_SPREAD)[0]
        return paper_input.stacked(image, layout).transpose(1, 2, 0), location, sizes.astype(np.float32)

    def _decode(self, index: int) -> tuple[Array, Array, Box]:
        """The blurred image, the layout image and the person's box, at the network's resolution."""
        example = self.examples[index]
        image = paper_input.blurred(example.pixels())
        layout = paper_input.layout(size_of(image), annotated_objects(example))
        width, height = (max(round(side * paper_input.SIDE / max(size_of(image))), 1) for side in size_of(image))
        box = Transform.between(size_of(image), (width, height)).box(example.person.box)
        return resize(image, (width, height)), resize(layout, (width, height)), box


def annotated_objects(example: Erased) -> Array:
    """(N, 6), as `Detr` gives them: COCO's boxes of all but the erased person. They cost no pass of the detector."""
    ids = _category_ids()
    objects = [
        (*instance.box, ids[instance.category], 1)
        for instance in example.photo.instances
        if instance is not example.person
        and not instance.crowd
        and instance.category in ids
        and instance.box.area >= _SMALLEST_OBJECT
    ]
    return np.reshape(objects, (-1, 6))


@cache
def _category_ids() -> dict[str, int]:
    return json.loads(Path(fetch(DETR), "config.json").read_bytes())["label2id"]


def augmented(image: Array, layout: Array, box: Box, random: np.random.Generator) -> tuple[Array, Array, Box]:
    """Shift, scale and perhaps mirror two (H, W, 3) uint8 images and a box alike, and recolour the first."""
    size = size_of(image)
    frame = Box(0, 0, *size)
    move = _random_move(size, box, random)
    image, layout = (
        warp(each, move.box(frame), frame, cv2.BORDER_REFLECT, cv2.INTER_NEAREST) for each in (image, layout)
    )
    box = move.box(box)
    if random.random() < 0.5:
        image, layout = (cv2.flip(each, 1) for each in (image, layout))
        box = Transform(-1, 1, size[0]).box(box)
    return cv2.transform(image, _random_colours(random)), layout, box


def _random_move(size: Size, box: Box, random: np.random.Generator) -> Transform:
    """A scaling about the picture's middle, and a shift, which together leave the box's foot inside the picture."""
    sides = np.array(size)
    scale = np.exp(random.uniform(-LOG_SCALE, LOG_SCALE))
    offset = sides * ((1 - scale) / 2 + random.uniform(-SHIFT, SHIFT, 2))
    foot = scale * np.array(box.foot)
    if ((foot + offset < 0) | (foot + offset >= sides)).any():
        return Transform(1, 1)
    return Transform(scale, scale, *offset)


def _random_colours(random: np.random.Generator) -> Array:
    """A (3, 3) matrix that changes exposure, tint and saturation."""
    gains = np.exp(random.uniform(-LOG_EXPOSURE, LOG_EXPOSURE) + random.uniform(-LOG_TINT, LOG_TINT, 3))
    saturation = 1 + random.uniform(-SATURATION, SATURATION)
    return gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
