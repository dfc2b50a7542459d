"""The table of methods. Each is a placer, a descriptor, a way to choose among candidates, and a finish."""

from dataclasses import dataclass, replace

from compositor.render.finish import MATCHED, PASTED, Finish
from compositor.where.arrange import place_on_ground
from compositor.where.paper_placer import place_from_prior, place_predicted
from compositor.where.spots import Placer
from compositor.who import descriptors
from compositor.who.casting import Caster, cast_any, cast_fitting, cast_nearest


@dataclass(frozen=True)
class Method:
    label: str
    place: Placer
    descriptor: descriptors.Descriptor
    cast: Caster
    finish: Finish
    ranked: bool = False
    """Whether it has a second-best location, size and segment, and so a top 8."""


_PAPER = Method("The paper's method", place_predicted, descriptors.RESNET, cast_nearest, PASTED, ranked=True)

METHODS = {
    "default": Method("Passerby", place_on_ground, descriptors.DINO, cast_fitting, MATCHED),
    "paper": _PAPER,
    "baseline1": replace(_PAPER, label="Baseline 1: random box", place=place_from_prior, ranked=False),
    "baseline2": replace(_PAPER, label="Baseline 2: random person", cast=cast_any, ranked=False),
    "baseline3": replace(_PAPER, label="Baseline 3: GIST", descriptor=descriptors.GIST, ranked=False),
}
