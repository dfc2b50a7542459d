"""What a placer passes on to casting: a spot for each person, and the source of randomness that both use."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Box, Point
from compositor.core.masks import Mask


class Cover(NamedTuple):
    """Something that hides part of a person."""

    mask: Mask
    base: float
    """The row of the view at which it meets the ground."""


@dataclass(frozen=True)
class Spot:
    """A place for one person."""

    box: Box
    """The box of a standing adult, in the view's pixels."""
    beside: int | None = None
    """The index of the earlier spot that this one makes a pair with."""
    ground_behind: float = 1
    """How much higher in the picture a second foot may rest, as a share of the box's height."""
    heading: float | None = None
    """Which way they face, in degrees: 0 to the right, 90 towards the camera. None leaves it to casting."""
    walking: bool | None = None
    """None leaves it to casting."""
    seat: Point | None = None
    """For someone who sits: the point of the view that they rest on. `box` then only gives their scale and feet."""
    cover: Cover | None = None
    """What they stand behind."""


@dataclass(frozen=True)
class Sampling:
    """A seed; and for a method that ranks its choices, which location, size and segment to take. 0 is the best."""

    seed: int
    location: int = 0
    size: int = 0
    segment: int = 0

    def random(self, purpose: int) -> np.random.Generator:
        """A new generator for this seed. Each `purpose` gives an independent stream."""
        return np.random.default_rng([self.seed, purpose])
