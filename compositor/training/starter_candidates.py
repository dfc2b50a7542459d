"""The automatic filters for the starter pool, and the mattes of those who pass."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from compositor.cutout.refine import refine
from compositor.geometry import Array
from compositor.licences import Licence
from compositor.networks.sam import Sam
from compositor.training.coco import CocoPhoto, Instance

MIN_HEIGHT = 110


def candidates(photos: list[CocoPhoto]) -> Iterator[tuple[CocoPhoto, Instance]]:
    """Whole people on their feet, clear of the frame, under a licence that allows derivatives."""
    for photo in photos:
        if Licence.from_url(photo.licence_url) is None:
            continue
        for person in photo.people:
            box = person.box
            large = box.height >= MIN_HEIGHT and box.height > 1.25 * box.width
            if person.is_whole and large and box.margin(photo.size) >= 2:
                yield photo, person


class Mattes:
    """Refined mattes, kept in a folder because SAM takes a second or two for each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def sam(self) -> Sam:
        return Sam()

    def of(self, photo: CocoPhoto, person: Instance) -> Array:
        """(H, W) uint8 alpha that spans the photo."""
        path = self.folder / f"{photo.key(person)}.png"
        if not path.exists():
            alpha = refine(self.sam, photo.pixels(), person.box, person.keypoints, photo.mask(person))
            Image.fromarray(alpha).save(path)
        return np.array(Image.open(path))
