"""How much real people darken the ground, and how much light models them. `passerby train shading` measures it."""

from functools import cache

from compositor.core.geometry import Array
from compositor.networks import weights


@cache
def measured() -> dict[str, Array]:
    """See `research.training.shading` for each entry."""
    return weights.SHADING.read()[0]
