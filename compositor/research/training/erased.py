"""Photos with one person erased, and the objects found in them (Tan et al., sections 4.1 and 4.2).

Both are cached in a folder, a file each, so that preparation resumes where it stopped.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.files import write_whole
from compositor.core.geometry import Array
from compositor.core.photo import read_srgb
from compositor.correspondence.inpaint import inpaint
from compositor.research.training.pypatchmatch import pypatchmatch, with_fringe

Eraser = Callable[[Array, Array], Array]
"""From an (H, W, 3) uint8 image and an (H, W) bool hole to the filled image."""


@dataclass(frozen=True)
class Erased:
    """A photo without one of its people. Give each eraser a `folder` of its own."""

    photo: CocoPhoto
    person: Instance
    folder: Path
    eraser: Eraser = pypatchmatch

    @property
    def image_path(self) -> Path:
        return self.folder / f"{self.photo.key(self.person)}.jpg"

    @property
    def objects_path(self) -> Path:
        return self.image_path.with_suffix(".npy")

    def pixels(self) -> Array:
        return read_srgb(self.image_path)

    def objects(self) -> Array:
        """What `Detr` found in `pixels`."""
        return np.load(self.objects_path)


def paper_examples(photos: list[CocoPhoto], folder: Path, eraser: Eraser = inpaint) -> list[Erased]:
    """One for each person who passes the paper's filters."""
    return [Erased(photo, person, folder, eraser) for photo in photos for person in photo.unobstructed_people()]


def erase_all(examples: list[Erased]) -> None:
    """Erase those that are not cached yet."""
    missing = [example for example in examples if not example.image_path.exists()]
    for example in tqdm(missing, "Erasing people", disable=not missing):
        _erase(example)


def prepare(examples: list[Erased], detect: Callable[[Array], Array]) -> None:
    """Erase the people and detect the objects, for whichever examples are not cached yet."""
    erase_all(examples)
    for example in tqdm([e for e in examples if not e.objects_path.exists()], "Detecting objects"):
        content = io.BytesIO()
        np.save(content, detect(example.pixels()))
        write_whole(example.objects_path, content.getvalue())


def _erase(example: Erased) -> None:
    content = io.BytesIO()
    hole = with_fringe(example.photo.mask(example.person))
    Image.fromarray(example.eraser(example.photo.pixels(), hole)).save(content, "JPEG", quality=95)
    write_whole(example.image_path, content.getvalue())
