"""What is known about a training picture. Lengths are fractions of its height, and NaN stands for unknown."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.document import ADULT
from compositor.core.files import whole_file
from compositor.core.geometry import Array, Size, resize
from compositor.networks.classes import CELLS_PER_PATCH, SURFACES, TRAITS
from compositor.networks.dino import PATCH, input_size
from compositor.research.scenes.pinhole import Pinhole
from compositor.research.training.features import Features

_PRESENT = 0.3
"""A cell may be any surface that covers this much of it."""
_SAMPLED_RULERS = 8


@dataclass
class Labels:
    surfaces: Array
    """(rows, columns, len(SURFACES)) bool: what each cell may be. All true where nothing is known."""
    trust: Array
    """(rows, columns): the weight of each cell's `surfaces`."""
    traits: Array
    """(rows, columns, len(TRAITS)), from 0 to 1."""
    scale: Array
    """(rows, columns): the log height of an adult as far away as what the cell shows."""
    rulers: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """(N, 3): a foot row, the log height of an adult there, and the weight of that measurement."""
    horizon: float = math.nan
    log_focal: float = math.nan
    roll: float = math.nan
    convergence: float = math.nan
    sun: float = math.nan
    """1 for direct sunlight, else 0."""
    direction: float = math.nan
    """Where the main light's shadows fall on the ground, in radians: 0 to the right, π/2 towards the camera."""
    log_length: float = math.nan
    """Of a shadow, over the height of what casts it."""

    @classmethod
    def unknown(cls, size: Size) -> "Labels":
        """For a picture of this size."""
        width, height = input_size(size)
        return cls.on_patches((width // PATCH, height // PATCH))

    @classmethod
    def on_patches(cls, patches: Size) -> "Labels":
        """Nothing known, for a picture with this many columns and rows of patches."""
        columns, rows = (side * CELLS_PER_PATCH for side in patches)
        return cls(
            surfaces=np.ones((rows, columns, len(SURFACES)), bool),
            trust=np.ones((rows, columns), np.float16),
            traits=np.full((rows, columns, len(TRAITS)), np.nan, np.float16),
            scale=np.full((rows, columns), np.nan, np.float16),
        )

    @property
    def grid(self) -> Size:
        return self.scale.shape[1], self.scale.shape[0]

    def share(self, mask: Array) -> Array:
        """(rows, columns): how much of each cell a mask that spans the picture covers."""
        return resize(mask.astype(np.float32), self.grid)

    def set_surfaces(self, classes: Array, meanings: dict[int, str]) -> None:
        """From an (H, W) map of a data set's own classes, and the names of the surfaces that each may be."""
        possible = np.zeros_like(self.surfaces)
        for number, names in meanings.items():
            possible[self.share(classes == number) > _PRESENT] |= one_of(*names.split())
        self.surfaces = possible | ~possible.any(-1, keepdims=True)

    def set_trait(self, name: str, values: Array | float, cells: Array | bool = True) -> None:
        np.copyto(self.traits[..., TRAITS.index(name)], values, where=cells)

    def set_camera(self, camera: Pinhole) -> None:
        self.horizon = camera.horizon
        self.log_focal = math.log(camera.focal / camera.size[1])
        self.roll = camera.roll
        self.convergence = camera.convergence

    def set_depth(self, camera: Pinhole, metres: Array, ground: Array, weight: float) -> None:
        """From (H, W) distances along the optical axis, and a mask of the level ground, which also gives rulers."""
        heights = np.log(camera.focal * ADULT / camera.size[1] / metres).astype(np.float32)
        self.scale = cv2.resize(heights, self.grid, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float16)
        rows, columns = np.nonzero(ground & (heights > math.log(0.03)))
        if len(rows):
            chosen = np.linspace(0, len(rows) - 1, _SAMPLED_RULERS + 2).astype(int)[1:-1]
            weights = np.full(len(chosen), weight / len(chosen))
            self.rulers = np.column_stack([(rows[chosen] + 0.5) / len(ground), heights[rows, columns][chosen], weights])


class Example(NamedTuple):
    patches: Array
    """(rows, columns, 384) float16, from DINOv2."""
    labels: Labels
    photo: int = -1
    """Its id, if it is one of COCO's."""


def one_of(*surfaces: str) -> Array:
    """(len(SURFACES),) bool."""
    return np.isin(SURFACES, surfaces)


def cached_example(features: Features, name: str, make: Callable[[], tuple[Array, Labels]]) -> Example:
    """`make` gives an (H, W, 3) uint8 picture and its labels. It is called only if the cache lacks `name`."""
    path = features.folder / f"{name}.npz"
    if not path.exists():
        pixels, labels = make()
        features.named(name, lambda: pixels)
        with whole_file(path) as file:
            np.savez(file, allow_pickle=False, **vars(labels))
    return Example(np.load(path.with_suffix(".npy"), mmap_mode="r"), _read(path))


def _read(path: Path) -> Labels:
    with np.load(path) as stored:
        return Labels(**{one.name: stored[one.name][()] for one in fields(Labels)})


def as_photographed(pixels: Array, random: np.random.Generator) -> Array:
    """An (H, W, 3) uint8 picture with a random blur, contrast, colour cast, noise and JPEG quality.

    Without these the network would tell the data sets apart by their finish, and learn each one's camera by heart.
    """
    values = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.3, 0.8)).astype(np.float32) / 255
    grey = values.mean(-1, keepdims=True)
    values = (grey + random.uniform(0.7, 1.35) * (values - grey)).clip(0, 1) ** np.float32(random.uniform(0.75, 1.2))
    values *= random.normal(1.03, 0.035, 3).astype(np.float32)
    values += random.uniform(0, 0.012) * random.standard_normal(grey.shape, np.float32)
    options = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))]
    return cv2.imdecode(cv2.imencode(".jpg", (values.clip(0, 1) * 255).astype(np.uint8), options)[1], cv2.IMREAD_COLOR)
