"""Chooses one person for a spot, from those that the pool finds."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from compositor.analysis.ground_map import plane
from compositor.analysis.scene import Scene
from compositor.core.document import Person
from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.core.light import Light
from compositor.core.plane import Plane
from compositor.core.spots import Sampling, Spot
from compositor.people.tags import Tags
from compositor.who.fit import Setting, misfit
from compositor.who.pool import Candidate, Pool, Query, search_relaxing

_SHORTLIST = 120
"""How many of the nearest segments are re-ranked."""
_EVERYONE = 5000
_VARIETY = 0.55
"""The scale of the seeded noise on each candidate's misfit."""


@dataclass(frozen=True)
class Placement:
    """A person from the pool, and where they are drawn."""

    candidate: Candidate
    box: Box
    """Where the cut-out goes, in the view's pixels."""
    flip: bool = False

    @property
    def heading(self) -> int:
        """-1 when facing left as drawn, 1 when facing right, else 0."""
        return {"left": -1, "right": 1}.get(self.candidate.tags.facing, 0) * (-1 if self.flip else 1)


@dataclass(frozen=True)
class CastRequest:
    """All that a `Caster` knows of one spot to fill."""

    scene: Scene
    spot: Spot
    light: Light | None
    plane: Plane | None
    """In the view's pixels, as the user may have corrected it. The paper's method has none."""
    present: list[Tags]
    """The tags of those who were in the picture before this round of casting."""
    cast: list[Placement]
    """Those already chosen, one for each earlier spot."""
    sampling: Sampling

    @property
    def setting(self) -> Setting:
        """The spot's ground, light and size, for `misfit`."""
        return Setting.at(self.scene, self.spot, self.plane or plane(self.scene))

    @property
    def company(self) -> list[Tags]:
        """The tags of everybody else who has been added."""
        return [*self.present, *(placement.candidate.tags for placement in self.cast)]

    def placement(self, candidate: Candidate, stature: float = 1, flip: bool = False) -> Placement:
        """The candidate standing in the spot, in their own shape and at `stature` times its height."""
        height = self.spot.box.height * stature
        width = height * candidate.size[0] / candidate.size[1]
        return Placement(candidate, Box.standing(self.spot.box.foot, width, height), flip)


Caster = Callable[[CastRequest, Query, Pool], Placement | None]
"""Chooses a person for a spot, or returns None if the pool has nobody who may be cast."""


def tags_of(people: list[Person], query: Query, pool: Pool) -> list[Tags]:
    """The tags of those among these people who are still in the pool. `query` may be any; its filters are lifted."""
    anyone = replace(query, min_iou=0, licences=frozenset(Licence), exclude=frozenset(), mine=False)
    return [found.tags for person in people for found in pool.search(replace(anyone, segment=person.segment))]


def cast_nearest(request: CastRequest, query: Query, pool: Pool) -> Placement | None:
    """The paper's choice: the nearest segment, or that of rank `sampling.segment`, at the box's foot and height."""
    wanted = request.sampling.segment + 1
    found = search_relaxing(pool, replace(query, limit=wanted), wanted)
    return request.placement(found[-1]) if found else None


def cast_any(request: CastRequest, query: Query, pool: Pool) -> Placement | None:
    """The paper's baseline 2: a segment drawn at random, whatever its shape."""
    found = sorted(pool.search(replace(query, min_iou=0, limit=_EVERYONE)), key=lambda candidate: candidate.segment)
    return (
        request.placement(found[request.sampling.random(1 + len(request.cast)).integers(len(found))]) if found else None
    )


def cast_fitting(request: CastRequest, query: Query, pool: Pool) -> Placement | None:
    """The default choice: of the nearest segments, the one with the least `misfit`, after seeded noise."""
    setting = request.setting
    found = search_relaxing(pool, replace(query, limit=_SHORTLIST, activities=setting.activities))
    company = request.company
    partner = None if request.spot.beside is None else request.cast[request.spot.beside]

    def cost(candidate: Candidate) -> float:
        noise = request.sampling.random(zlib.crc32(f"{len(company)} {candidate.segment}".encode())).gumbel()
        return misfit(candidate, setting, company, partner.candidate.tags if partner else None) - _VARIETY * noise

    return fitted(request, min(found, key=cost), partner) if found else None


def fitted(request: CastRequest, candidate: Candidate, partner: Placement | None = None) -> Placement:
    """The candidate in the spot, scaled by their stature, and flipped to suit the sun, a partner or the frame."""
    placement = request.placement(candidate, candidate.tags.stature)
    return replace(placement, flip=_should_flip(request, placement, partner))


def _should_flip(request: CastRequest, placement: Placement, partner: Placement | None) -> bool:
    """Whether a flip turns their lit side to the sun; else towards a partner or their way; else into the picture."""
    tags = placement.candidate.tags
    light = request.light
    x = placement.box.centre[0]
    shadow_side = math.cos(math.radians(light.direction)) if light and light.strength else 0
    if abs(shadow_side) > 0.3 and abs(tags.lit_from) > 0.08:
        return shadow_side * tags.lit_from > 0
    if partner:
        towards = partner.heading if tags.pose == "walking" else np.sign(partner.box.centre[0] - x)
        return bool(placement.heading * towards < 0)
    offset = x / request.scene.size[0] - 0.5
    return abs(offset) > 0.2 and placement.heading * offset > 0
