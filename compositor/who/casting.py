"""Chooses one person for a spot, from those that the pool finds."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from compositor.analysis.chance import Chance
from compositor.analysis.ground_map import plane
from compositor.analysis.scene import Scene
from compositor.core.document import Brief, Light, Person
from compositor.core.geometry import Array, Box
from compositor.core.licences import Licence
from compositor.core.plane import Plane
from compositor.core.spots import Sampling, Spot
from compositor.people.tags import POSES, Tags
from compositor.who.fit import LAST_RESORT, misfit
from compositor.who.pool import Candidate, Pool, Query, search_relaxing
from compositor.who.roster import Roster
from compositor.who.setting import Setting

CROWD = 20
"""In a picture of more people than this, someone may appear again, in other clothes."""
_SHORTLIST = 400
"""How many of the nearest segments are weighed."""
_EVERYONE = 5000
_DRAWS = 2003
"""How many values of noise are drawn for a photo. Each person has their own place among them."""
_CLEAR_SIDE = 0.3
"""A direction whose cosine is larger than this points to one side of the picture."""
_LIT_SIDE = 0.08
"""A `lit_from` beyond this shows."""
_THIGH = 0.25
"""How far a sitter's feet are before them, in their standing height."""
_MOST_SUNK = 0.08
"""How far, in their standing height, a sitter may be lowered so that their feet reach the floor."""

# Costs, in the units of `fit`. By eye.
_VARIETY = 0.6
"""For each place in the photo's queue."""
_JUST_SHOWN = 12
_AGAINST_THE_SUN = 8
"""For each unit of `lit_from` on the wrong side."""
_COMPANION = 1.5
"""Taken off for someone whose companion could stand beside them, and three times over for that companion."""
_REPEATED = 8
_RECOGNISED = 60
"""For a second copy, times the smaller copy's share of the photo's height; double that right beside the first."""


@dataclass(frozen=True)
class Placement:
    """A person from the pool, and where they are drawn."""

    candidate: Candidate
    box: Box
    """Where the cut-out goes, in the view's pixels."""
    flip: bool = False
    cost: float = 0
    """How badly they suit the spot, in the units of `fit`, if `ranked` weighed them."""
    seated: bool = False
    """Whether they were put on a seat, at the size of an adult there."""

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
    brief: Brief = field(default_factory=lambda: Brief(people=1))
    next_to: Spot | None = None
    """A later spot that makes a pair with this one."""
    rosters: dict[object, Roster] = field(default_factory=dict)
    """The searches made so far. The spots of one picture share them."""
    earlier: Sequence[Person] = ()
    """Those whom `present` describes, in the view's pixels. A crowd may use them again."""
    shuffler: np.random.Generator | None = None
    """Draws the queue, far more quickly, where copies of a photo need not get the same one."""

    @cached_property
    def setting(self) -> Setting:
        """The spot's ground, light and size, for `misfit`."""
        return Setting.at(self.scene, self.spot, self.plane or plane(self.scene))

    @property
    def company(self) -> list[Tags]:
        """The tags of everybody else who has been added."""
        return [*self.present, *(placement.candidate.tags for placement in self.cast)]

    @cached_property
    def drawn(self) -> list[tuple[str, Box]]:
        """The segment and box of everybody else who has been added."""
        cast = [(placement.candidate.segment, placement.box) for placement in self.cast]
        return [*((person.segment, person.box) for person in self.earlier), *cast]

    @property
    def partner(self) -> Placement | None:
        """Whom they stand beside."""
        return None if self.spot.beside is None else self.cast[self.spot.beside]

    def placement(self, candidate: Candidate, stature: float = 1, flip: bool = False) -> Placement:
        """The candidate standing in the spot, in their own shape and at `stature` times its height."""
        height = self.spot.box.height * stature
        width = height * candidate.size[0] / candidate.size[1]
        return Placement(candidate, Box.standing(self.spot.box.foot, width, height), flip)


Caster = Callable[[CastRequest, Query, Pool], Placement | None]
"""Chooses a person for a spot, or returns None if the pool has nobody who may be cast."""


def tags_of(people: list[Person], query: Query, pool: Pool) -> list[Tags]:
    """The tags of those among these people who are still in the pool. `query` may be any; its filters are lifted."""
    if not people:
        return []
    segments = frozenset(person.segment for person in people)
    anyone = replace(query, min_iou=0, licences=frozenset(Licence), exclude=frozenset(), mine=False, tags={})
    found = {one.segment: one.tags for one in pool.search(replace(anyone, segments=segments, limit=len(segments)))}
    return [found[person.segment] for person in people if person.segment in found]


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
    """The default choice: the first of `ranked`."""
    return next(ranked(request, query, pool), None)


def ranked(request: CastRequest, query: Query, pool: Pool) -> Iterator[Placement]:
    """Those who could fill the spot, best first: the brief's cast list, and then by `misfit` with seeded noise."""
    poses = frozenset({"sitting"}) if request.spot.seat else POSES - {"sitting"}
    query = replace(query, poses=query.poses & poses, limit=_SHORTLIST)
    listed = [segment for segment in request.brief.cast_list if segment not in query.exclude]
    if listed:
        found = pool.search(replace(query, segments=frozenset(listed), limit=len(listed), min_iou=0))
        yield from (fitted(request, one) for one in sorted(found, key=lambda one: listed.index(one.segment)))
    roster, free = _roster(request, query, pool)
    if not free.any():
        return
    flips = _flips(request, roster)
    costs = np.where(free & ~roster.among(listed), _costs(request, roster, flips), np.inf)
    # A crowd needs most of the pool, so its queue counts for less.
    noise = _VARIETY * min(3 / max(request.brief.people, 1), 1) * _queue_places(request, roster)
    for index in np.argsort(costs + noise)[: np.isfinite(costs).sum()]:
        yield replace(_placed(request, roster.candidates[index], bool(flips[index])), cost=float(costs[index]))


def fitted(request: CastRequest, candidate: Candidate) -> Placement:
    """One candidate in the spot, scaled and flipped as `ranked` would."""
    return _placed(request, candidate, bool(_flips(request, Roster([candidate]))[0]))


def _roster(request: CastRequest, query: Query, pool: Pool) -> tuple[Roster, Array]:
    """The nearest people, and which of them may be cast. An earlier spot's search serves while it has anyone left."""
    if "activity" not in query.tags:
        query = replace(query, activities=request.setting.activities & query.activities or query.activities)
    if request.brief.people > CROWD:
        query = replace(query, exclude=query.exclude - {segment for segment, _ in request.drawn})

    def free(roster: Roster) -> Array:
        return roster.licensed(query) & ~roster.among(query.exclude)

    kind = (query.activities, query.poses)
    if kind not in request.rosters or not free(request.rosters[kind]).any():
        request.rosters[kind] = Roster(search_relaxing(pool, query))
    return request.rosters[kind], free(request.rosters[kind])


def _costs(request: CastRequest, roster: Roster, flips: Array) -> Array:
    """(N,): each person's `misfit`, and what they cost beside the rest of the cast."""
    partner = request.partner
    company = request.company
    cost = misfit(roster, request.setting, company, partner.candidate.tags if partner else None)
    cost += _JUST_SHOWN * roster.among(set(request.brief.avoid))
    lit_from = np.where(flips, -1, 1) * roster["lit_from"]
    cost += _AGAINST_THE_SUN * request.setting.sun * (lit_from * _shadow_side(request)).clip(0)
    if request.next_to:
        cost -= _COMPANION * (roster.groups != "")
    if partner and (companions := partner.candidate.tags.companions):
        cost -= 3 * _COMPANION * (roster.groups == companions.group)
    if request.brief.people > CROWD:
        cost = cost + _repeat_cost(request, roster)
    return cost


def _queue_places(request: CastRequest, roster: Roster) -> Array:
    """(N,): each person's place in a queue that is drawn anew for every photo and seed.

    Noise of this kind keeps even somebody who suits every photo out of most of them.
    """
    if shuffler := request.shuffler:
        return roster.kept("queue", lambda: shuffler.permutation(len(roster)))
    seed = request.sampling.seed
    draws = request.scene.in_memory("queue", lambda: Chance(request.scene, seed, 1).normal(_DRAWS), given=seed)
    return roster.kept("queue", lambda: draws[roster.numbers % _DRAWS].argsort().argsort())


def _repeat_cost(request: CastRequest, roster: Roster) -> Array:
    """(N,): for those who are in the picture already. Small copies, far apart, go unnoticed."""
    box = request.spot.box
    drawn = [(row, *other) for segment, other in request.drawn if (row := roster.rows.get(segment)) is not None]
    rows, left, top, right, bottom = np.array(drawn).reshape(-1, 5).T
    smaller = np.minimum(box.height, bottom - top)
    nearness = np.exp(-np.hypot((left + right) / 2 - box.foot[0], bottom - box.y1) / (3 * smaller))
    costs = _REPEATED + _RECOGNISED * smaller / request.scene.size[1] * (1 + nearness) + LAST_RESORT * nearness**2
    return np.bincount(rows.astype(int), costs, len(roster))


def _shadow_side(request: CastRequest) -> float:
    """1 if the sun's shadows fall to the right, -1 to the left, and 0 without a sun to one side."""
    light = request.light
    across = math.cos(math.radians(light.direction)) if light and light.strength else 0
    return math.copysign(1, across) if abs(across) > _CLEAR_SIDE else 0


def _flips(request: CastRequest, roster: Roster) -> Array:
    """(N,) bool. Each rule overrides those before it, for the people to whom it applies."""
    spot = request.spot
    x = spot.box.centre[0]
    offset = x / request.scene.size[0] - 0.5
    into_the_picture = roster.sides * offset > 0.2
    uses = Counter(segment for segment, _ in request.drawn)
    flips = into_the_picture ^ roster.among({segment for segment, count in uses.items() if count % 2})
    if sun := _shadow_side(request):
        flips = np.where(np.abs(roster["lit_from"]) > _LIT_SIDE, sun * roster["lit_from"] > 0, flips)
    if spot.heading is not None and abs(across := math.cos(math.radians(spot.heading))) > _CLEAR_SIDE:
        flips = np.where(roster.sides != 0, roster.sides * across < 0, flips)
    if request.next_to and roster.groups.any():
        flips = np.where(roster.groups != "", _mate_sides(roster) * (request.next_to.box.centre[0] - x) < 0, flips)
    if (partner := request.partner) and (companions := partner.candidate.tags.companions):
        flips = np.where(roster.groups == companions.group, partner.flip, flips)
    wanted = {"left": -1, "right": 1}
    if side := sum(wanted.get(facing, 0) for facing in request.brief.cast.get("facing", ())):
        flips = np.where(roster.sides != 0, roster.sides * side < 0, flips)
    return flips


def _mate_sides(roster: Roster) -> Array:
    """(N,): positive if a person's companions stood to their right, and negative if to their left."""
    offsets = np.array([one.tags.companions.offset[0] if one.tags.companions else 0 for one in roster.candidates])
    groups = np.unique(roster.groups, return_inverse=True)[1]
    return (np.bincount(groups, offsets) / np.bincount(groups))[groups] - offsets


def _placed(request: CastRequest, candidate: Candidate, flip: bool) -> Placement:
    """The candidate scaled by their stature: on the spot's seat, beside their companion, or else on the spot."""
    tags = candidate.tags
    placement = request.placement(candidate, tags.stature, flip)
    box = placement.box
    mirror = -1 if flip else 1
    partner = request.partner
    if (seat := request.spot.seat) and tags.seat:
        x = seat[0] + mirror * (tags.foot[0] - tags.seat[0]) * box.width
        y = seat[1] + (tags.foot[1] - tags.seat[1]) * box.height
        if request.scene.known.depth:
            # Feet that dangle would be taken to be farther away, where the seat itself hides them.
            adult = request.spot.box
            under_seat = adult.y1 - _THIGH * adult.height * math.tan(math.radians(request.setting.looking_down))
            y += min(max(under_seat - y, 0), _MOST_SUNK * adult.height)
        return replace(placement, box=Box.standing((x, y), box.width, box.height), seated=True)
    theirs = partner.candidate.tags.companions if partner else None
    if partner and theirs and (own := tags.companions) and own.group == theirs.group and own != theirs:
        unit = partner.box.height / partner.candidate.tags.stature / theirs.height
        across, down = np.subtract(own.offset, theirs.offset) * unit
        foot = (float(partner.box.foot[0] + mirror * across), float(partner.box.foot[1] + down))
        height = unit * own.height * tags.stature
        # Farther from the spot, nothing is known of the ground.
        if abs(foot[0] - box.foot[0]) < 0.25 * box.height and abs(foot[1] - box.foot[1]) < 0.06 * box.height:
            return replace(placement, box=Box.standing(foot, height * box.width / box.height, height))
    return placement
