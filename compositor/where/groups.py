"""How the people of one group stand or walk together. Every figure was set by eye."""

from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Array

LARGEST = 4
_SIZES = (0.62, 0.27, 0.08, 0.03)
"""The share of groups with one, two, three and four people."""
_ABREAST = (0.6, 0.75)
"""The range of the metres between people who walk together."""
_STAGGER = 0.12
"""The standard deviation of how far one of them is ahead, in metres."""
_TALKING = (0.85, 1.1)
"""The range of the metres between neighbours who stand and talk."""


class Groups(NamedTuple):
    """For N groups. Each has LARGEST places, of which the first `sizes` are used."""

    sizes: Array
    """(N,)"""
    offsets: Array
    """(N, LARGEST, 2): each member's metres to the right of the group's middle, and nearer."""
    headings: Array
    """(N, LARGEST), as `Spot.heading`."""


def form_groups(headings: Array, walking: Array, random: np.random.Generator) -> Groups:
    """Groups that walk abreast along their (N,) `headings`, or else stand in a ring and face each other."""
    count = len(headings)
    sizes = 1 + random.choice(LARGEST, count, p=_SIZES)
    members = np.arange(LARGEST)
    size = sizes[:, None]
    # Complex numbers: metres to the right, plus i times metres nearer.
    ahead = np.exp(1j * np.radians(headings))[:, None]
    sideways = (members - (size - 1) / 2) * random.uniform(*_ABREAST, (count, 1))
    abreast = ahead * (random.normal(0, _STAGGER, (count, LARGEST)) + 1j * sideways)
    facing = ahead * np.exp(2j * np.pi * members / size)
    radius = random.uniform(*_TALKING, (count, 1)) / (2 * np.sin(np.pi / size.clip(2)))
    offsets = np.where(size == 1, 0, np.where(walking[:, None], abreast, -radius * facing))
    facing = np.where(walking[:, None], ahead, facing)
    return Groups(sizes, np.stack([offsets.real, offsets.imag], -1), np.angle(facing, deg=True) % 360)
