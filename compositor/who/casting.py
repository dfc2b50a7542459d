"""Chooses one person for a spot, from those that the pool finds."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from compositor.analysis.scene import Scene
from compositor.core.document import Light
from compositor.core.geometry import Box
from compositor.core.spots import Draw, Spot
from compositor.who.fit import Setting, misfit
from compositor.who.pool import Candidate, Pool, Query, search_relaxing

_SHORTLIST = 120
_EVERYONE = 5000
_VARIETY = 0.55
"""The scale of the seeded noise on each candidate's misfit."""


@dataclass(frozen=True)
class Role:
    candidate: Candidate
    box: Box
    """Where the cut-out goes, in the view's pixels."""
    flip: bool = False

    @property
    def heading(self) -> int:
        """-1 when facing left as drawn, 1 when facing right, else 0."""
        return {"left": -1, "right": 1}.get(self.candidate.tags.facing, 0) * (-1 if self.flip else 1)


@dataclass(frozen=True)
class Audition:
    scene: Scene
    spot: Spot
    light: Light | None
    cast: list[Role]
    """Those already chosen, one for each earlier spot."""
    draw: Draw

    def role(self, candidate: Candidate, stature: float = 1, flip: bool = False) -> Role:
        height = self.spot.box.height * stature
        width = height * candidate.size[0] / candidate.size[1]
        return Role(candidate, Box.standing(self.spot.box.foot, width, height), flip)


Caster = Callable[[Audition, Query, Pool], Role | None]


def cast_nearest(audition: Audition, query: Query, pool: Pool) -> Role | None:
    """The paper's choice, with the box's centre and height."""
    wanted = audition.draw.segment + 1
    found = search_relaxing(pool, replace(query, limit=wanted), wanted)
    return audition.role(found[-1]) if found else None


def cast_any(audition: Audition, query: Query, pool: Pool) -> Role | None:
    """The paper's baseline 2: anybody, whatever their shape."""
    found = sorted(pool.search(replace(query, min_iou=0, limit=_EVERYONE)), key=lambda candidate: candidate.segment)
    return audition.role(found[audition.draw.random(1 + len(audition.cast)).integers(len(found))]) if found else None


def cast_fitting(audition: Audition, query: Query, pool: Pool) -> Role | None:
    """Re-rank the nearest by how well their tags suit the place and the company."""
    setting = Setting.at(audition.scene, audition.spot)
    found = search_relaxing(pool, replace(query, limit=_SHORTLIST, activities=setting.activities))
    company = [role.candidate.tags for role in audition.cast]
    partner = None if audition.spot.beside is None else audition.cast[audition.spot.beside]

    def cost(candidate: Candidate) -> float:
        luck = audition.draw.random(zlib.crc32(f"{len(company)} {candidate.segment}".encode())).gumbel()
        return misfit(candidate, setting, company, partner.candidate.tags if partner else None) - _VARIETY * luck

    return fitted(audition, min(found, key=cost), partner) if found else None


def fitted(audition: Audition, candidate: Candidate, partner: Role | None = None) -> Role:
    """The candidate in the spot, in their own proportion and facing the better way."""
    role = audition.role(candidate, candidate.tags.stature)
    return replace(role, flip=_should_flip(audition, role, partner))


def _should_flip(audition: Audition, role: Role, partner: Role | None) -> bool:
    """To turn the lit side to the sun; else to face a partner or walk their way; else to look into the picture."""
    tags, light, x = role.candidate.tags, audition.light, role.box.centre[0]
    shadow_side = math.cos(math.radians(light.direction)) if light and light.strength else 0
    if abs(shadow_side) > 0.3 and abs(tags.lit_from) > 0.08:
        return shadow_side * tags.lit_from > 0
    if partner:
        towards = partner.heading if tags.pose == "walking" else np.sign(partner.box.centre[0] - x)
        return bool(role.heading * towards < 0)
    offset = x / audition.scene.size[0] - 0.5
    return abs(offset) > 0.2 and role.heading * offset > 0
