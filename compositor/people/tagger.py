"""Linear probes on a cut-out's appearance: its tags, and whether it shows a whole person."""

from functools import cache

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.people.tags import CHOICES

CLASSES = CHOICES | {"whole": ("no", "yes")}


def chances(features: Array, probes: dict[str, Array] | None = None) -> dict[str, Array]:
    """From (..., F) appearance features to each of CLASSES' (..., classes) probabilities. `probes` default to ours."""
    probes = probes or _shipped()
    scaled = (features - probes["mean"]) / probes["spread"]
    odds = {name: np.exp((scaled @ probes[name][:-1] + probes[name][-1]).clip(-30, 30)) for name in CLASSES}
    return {name: values / values.sum(-1, keepdims=True) for name, values in odds.items()}


@cache
def _shipped() -> dict[str, Array]:
    return weights.TAGGER.read()[0]
