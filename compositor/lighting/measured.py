"""Strengths of contact shadow, shading and detail, measured on real people by `passerby train shading`."""

from functools import cache

from compositor.core.geometry import Array
from compositor.networks import weights


@cache
def measured() -> dict[str, Array]:
    """`contact`, (5,), and `modelling`, (2,), for a `Light`; and `crispest`, (1,), the most `crispness` to aim for."""
    return weights.SHADING.read()[0]
