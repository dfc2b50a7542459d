"""The learned fit: an embedding of a person and one of a spot, whose product is large if such people are seen there.

Both are linear, since a few hundred real people teach them. `passerby train fit` learns them.
"""

from functools import cache

import numpy as np

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.people.tags import CHOICES
from compositor.who.roster import Roster

_TAGS = ("activity", "clothing", "light", "elevation")
_COLOURS = 22
_CONTRAST = [0, 1, 5, 6, 19]
"""Of a person's `colours`: their darkest and brightest levels, and their saturation. Not their skin's."""


def person_features(roster: Roster) -> Array:
    """(N, features): a 0 or 1 for each value of each tag, and their own contrast, which is NaN if unknown."""
    flags = [roster[tag] == value for tag in _TAGS for value in CHOICES[tag]]
    return np.column_stack([*flags, roster.vectors("colours", _COLOURS)[:, _CONTRAST]])


def affinity(roster: Roster, light: Array, context: Array) -> Array:
    """(N,): the log odds by which each person is likelier in a spot than anywhere.

    `light` is the spot's `surroundings`, and `context` its `descriptors.DINO` vector.
    """
    learned = _learned()
    people = roster.kept("embedding", lambda: np.nan_to_num(person_features(roster) - learned["person_mean"]))
    return people @ ((np.concatenate([light, context]) - learned["spot_mean"]) @ learned["spot_map"])


@cache
def _learned() -> dict[str, Array]:
    return weights.FIT.read()[0]
