"""What every placer returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from compositor.document import Document
from compositor.geometry import Array, Box, Size, resize
from compositor.masks import Mask
from compositor.scene import Scene
from compositor.where.plane import Plane


@dataclass(frozen=True)
class Spot:
    box: Box
    """In the view's pixels."""
    beside: int | None = None
    """The earlier spot that this one makes a pair with."""
    ground_behind: float = 1
    """How much higher in the picture a second foot may rest, as a share of the box's height."""


@dataclass(frozen=True)
class Layout:
    spots: list[Spot]
    shortage: str
    """Why there are no more."""


@dataclass(frozen=True)
class Draw:
    """The source of variety: a seed, or for a method with a ranking, which ranks to take. 0 is the best."""

    seed: int
    location: int = 0
    size: int = 0
    segment: int = 0

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])


@dataclass(frozen=True)
class Given:
    """What the user has settled, in the view's pixels."""

    people: tuple[Box, ...] = ()
    plane: Plane | None = None
    allowed: Mask | None = None
    forbidden: Mask | None = None

    @classmethod
    def by(cls, document: Document, scene: Scene) -> "Given":
        seen = document.resized(scene.size)
        return cls(tuple(person.box for person in seen.people), seen.plane, seen.allowed, seen.forbidden)

    def permitted(self, grid: Size) -> Array:
        """For each cell of a grid that spans the photo, whether the user lets feet be there."""
        allowed = resize(self.allowed.grid(), grid) > 127 if self.allowed else np.ones(grid[::-1], bool)
        return allowed & (resize(self.forbidden.grid(), grid) == 0) if self.forbidden else allowed


NOTHING = Given()


class Placer(Protocol):
    def __call__(self, scene: Scene, count: int, draw: Draw, given: Given = NOTHING) -> Layout: ...
