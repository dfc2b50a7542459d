"""The automatic curator: it approves those of whom it is sure, and never anyone who may be a child or undressed."""

from functools import cache
from typing import NamedTuple

from compositor.core.geometry import Array
from compositor.networks import weights
from compositor.people.evidence import Evidence
from compositor.people.probes import probabilities
from compositor.people.quality import CONCERNS


class Verdict(NamedTuple):
    approved: bool
    concerns: list[str]


def judge(seen: Evidence, learned: dict[str, Array] | None = None) -> Verdict:
    """For one person. `learned` defaults to our weights."""
    learned = learned or _shipped()
    # Written so that a score that is not a number raises the concern.
    concerns = [name for name in CONCERNS if not concern(name, seen, learned) < learned[f"{name}: threshold"]]
    return Verdict(not concerns and bool(goodness(seen, learned) >= learned["good: threshold"]), concerns)


def goodness(seen: Evidence, learned: dict[str, Array]) -> Array:
    """The probability that a review would find no fault in the outline, the pose or the picture."""
    return probabilities(learned["good"], *seen)[..., 0]


def concern(name: str, seen: Evidence, learned: dict[str, Array]) -> Array:
    """The probability of one of CONCERNS."""
    return probabilities(learned[name], *concern_inputs(seen, learned[f"{name}: words"]))[..., 1]


def concern_inputs(seen: Evidence, words: Array) -> tuple[Array, ...]:
    """`words` is a (768, 1) direction in SigLIP's space, from sentences against the concern to those for it."""
    return seen.meaning, seen.look, seen.meaning @ words


@cache
def _shipped() -> dict[str, Array]:
    return weights.CURATOR.read()[0]
