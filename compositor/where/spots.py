"""What every placer returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from compositor.geometry import Box
from compositor.scene import Scene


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
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Draw:
    """The source of variety: a seed, or for a method with a ranking, which ranks to take. 0 is the best."""

    seed: int
    location: int = 0
    size: int = 0
    segment: int = 0

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])


Placer = Callable[[Scene, int, Draw], Layout]


def shortfall(placed: int, asked: int, reason: str) -> list[str]:
    if placed == asked:
        return []
    return [f"Placed {placed} of {asked}: {reason}" if placed else f"Nobody was placed: {reason}"]
