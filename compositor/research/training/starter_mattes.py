"""The mattes of candidates for the starter pool."""

from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array
from compositor.networks.sam import Sam
from compositor.people.matting import closed_form_matte
from compositor.people.refine import refine


class Mattes:
    """Refined mattes, kept in a folder because SAM takes a second or two for each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def sam(self) -> Sam:
        return Sam()

    def of(self, photo: CocoPhoto, person: Instance) -> Array:
        """The person's (H, W) uint8 alpha, which spans the photo."""
        path = self.folder / f"{photo.key(person)}.png"
        if not path.exists():
            pixels = photo.pixels()
            alpha = np.zeros(photo.size[::-1], np.uint8)
            window, logits = refine(self.sam, pixels, person.box, photo.mask(person), person.keypoints)
            window.crop(alpha)[:] = closed_form_matte(window.crop(pixels), logits)
            Image.fromarray(alpha).save(path)
        return np.array(Image.open(path))
