"""Strengths of contact shadow, shading and detail, measured on real people by `passerby train shading`."""

from functools import cache

from compositor.core.geometry import Array
from compositor.networks import weights


@cache
def measured() -> dict[str, Array]:
    """`contact`, (5,), and `modelling`, (2,), for a `Light`; and `detail`, (5, 2).

    That is a linear map from the `detail_of` a photo and of a person's surroundings, and a 1, to the person's own.
    """
    return weights.SHADING.read()[0]
