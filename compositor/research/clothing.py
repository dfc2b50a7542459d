"""Reads Clothing Co-Parsing (Yang, Luo and Lin, 2014): street photos of one person, with every garment outlined."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from compositor.core.coco import CocoError
from compositor.core.geometry import Array, Box
from compositor.core.outfit import Part
from compositor.core.photo import read_srgb

FOLDER = "clothing-co-parsing"
_HELD_OUT = 8
"""Every eighth photo is never trained on."""
_NAMES = {
    Part.SKIN: "skin",
    Part.HAIR: "hair",
    Part.UPPER: "blazer blouse bodysuit bra cape cardigan coat dress hoodie jacket jumper romper shirt suit sweater "
    "sweatshirt t-shirt top vest",
    Part.LOWER: "jeans leggings pants shorts skirt",
}


class Dressed(NamedTuple):
    rgba: Array
    """(h, w, 4) uint8: the person, cut out along the set's outlines."""
    labels: Array
    """(h, w) uint8 `Part` values."""


class Clothing:
    def __init__(self, data: Path | None) -> None:
        """`data` holds a clone of github.com/bearpaw/clothing-co-parsing."""
        if data is None or not (data / FOLDER / "label_list.mat").is_file():
            raise CocoError(f"Give --data, a folder that holds a clone of github.com/bearpaw/{FOLDER}.")
        self.folder = data / FOLDER
        names = [name[0] for name in loadmat(self.folder / "label_list.mat")["label_list"][0]]
        part_of = {name: part for part, listed in _NAMES.items() for name in listed.split()}
        self._parts = np.array([part_of.get(name, Part.OTHER) for name in names], np.uint8)
        numbers = sorted(file.stem for file in self.folder.glob("annotations/pixel-level/*.mat"))
        self.train = [number for number in numbers if int(number) % _HELD_OUT]
        self.held_out = [number for number in numbers if not int(number) % _HELD_OUT]

    def read(self, number: str) -> Dressed:
        garments = loadmat(self.folder / "annotations" / "pixel-level" / f"{number}.mat")["groundtruth"]
        box = Box.around(garments > 0)
        rgba = np.dstack([read_srgb(self.folder / "photos" / f"{number}.jpg"), (garments > 0) * np.uint8(255)])
        return Dressed(np.array(box.crop(rgba)), self._parts[box.crop(garments)])
