"""What placing people hands to casting them: a spot for each, and the seed that both draw from."""

from dataclasses import dataclass

import numpy as np

from compositor.core.geometry import Box


@dataclass(frozen=True)
class Spot:
    box: Box
    """In the view's pixels."""
    beside: int | None = None
    """The earlier spot that this one makes a pair with."""
    ground_behind: float = 1
    """How much higher in the picture a second foot may rest, as a share of the box's height."""


@dataclass(frozen=True)
class Sampling:
    """The source of variety: a seed, or for a method with a ranking, which ranks to take. 0 is the best."""

    seed: int
    location: int = 0
    size: int = 0
    segment: int = 0

    def random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])
