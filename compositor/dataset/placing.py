"""Fills one variant with people whose sizes and hidden shares lie in a recipe's ranges.

A place is drawn by estimates. Someone is cast for it, and is kept only if their real outline, and everyone else's,
then measures within the ranges.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from compositor.core.document import MAX_SEED, Person
from compositor.core.geometry import Array, Box, Transform
from compositor.core.spots import Sampling, Spot
from compositor.dataset.background import Background
from compositor.dataset.footholds import BODY, is_level_with
from compositor.dataset.recipe import LEAST_VISIBLE, SHARES, Range
from compositor.dataset.visibility import Body, body_of, joined
from compositor.methods import METHODS, PASTED
from compositor.where.layout import Constraints
from compositor.where.room import ASPECT, ground_behind
from compositor.who.casting import CastRequest, Placement
from compositor.who.pool import Pool
from compositor.who.roster import Roster

_METHOD = METHODS["default"]
_UNLIT = replace(_METHOD.finish, look=PASTED.look)
"""Lighting someone costs more than measuring them, so it waits until they are kept."""
# All by eye.
_HARD = 0.3
"""Where a range starts at 0, this share of people aim for a value in it, and the rest to be in full view."""
_AIM_SPREAD = 0.06
"""How far the estimate of a share may be from its aim."""
_ATTEMPTS = 10
"""Places to try for each person who is asked for."""
_NUDGES = (0, -0.03, 0.03, -0.06, 0.06, -0.1, 0.1)
"""Steps to the side, in heights, that may bring an outline within the ranges."""
_AUDITIONED = 8
"""Each picture is cast from this many people drawn at random, and `_AUDITIONED_EACH` more for each that it needs.

Given the whole pool, casting would favour the few who suit the photo best.
"""
_AUDITIONED_EACH = 3


class Placing:
    """After `fill`, `people` and `bodies` describe those who were placed, in the same order."""

    def __init__(self, background: Background, pool: Pool, random: np.random.Generator) -> None:
        self.people: list[Person] = []
        self.bodies: list[Body] = []
        self._background = background
        self._recipe = background.recipe
        self._pool = pool
        self._random = random
        self._sampling = Sampling(int(random.integers(MAX_SEED)))
        self._shuffler = np.random.default_rng(self._sampling.seed)
        self._cast: list[Placement] = []
        self._rosters: dict[object, Roster] = {}
        places = background.footholds
        self._overlap = np.zeros(len(places.x))
        """For each place, an estimate of how much the people so far would hide of someone there."""
        self._free = np.ones(len(places.x), bool)

    def fill(self, count: int, keys: Sequence[str]) -> None:
        """Place up to `count` people, from those of the pool who have these keys."""
        drawn = self._random.choice(len(keys), min(_AUDITIONED + _AUDITIONED_EACH * count, len(keys)), replace=False)
        auditioned = frozenset(keys[index] for index in drawn)
        for spot in self._spots(count):
            if len(self.people) == count:
                return
            placement = self._cast_for(spot, auditioned) or self._cast_for(spot, frozenset(keys))
            if placement:
                self._try(placement, (0,) if spot.seat else _NUDGES)

    def _spots(self, count: int) -> Iterator[Spot]:
        """Seats, if people who sit are asked for; and then places to stand, each drawn when it is needed."""
        poses = set(self._recipe.cast.get("pose", ()))
        if count and "sitting" in poses:
            scene = self._background.scene
            layout = _METHOD.place(scene, count, self._sampling, Constraints.by(self._background.document, scene))
            yield from (replace(spot, beside=None) for spot in layout.spots if spot.seat and not spot.cover)
        for _ in range(0 if poses == {"sitting"} else _ATTEMPTS * count):
            if len(self.people) == count or not (spot := self._draw_spot()):
                return
            yield spot

    def _draw_spot(self) -> Spot | None:
        places = self._background.footholds
        estimates = {"occlusion": places.occlusion, "overlap": self._overlap, "truncation": places.truncation}
        possible = self._free.copy()
        misses = np.zeros(len(possible))
        for name, estimate in estimates.items():
            wanted = self._range(name, len(self.people))
            possible &= Range(wanted.low - _AIM_SPREAD, wanted.high + _AIM_SPREAD).holds(estimate)
            aim = self._random.uniform(*wanted) if wanted.low or self._random.random() < _HARD else 0
            misses += ((estimate - aim) / _AIM_SPREAD) ** 2
        indices = np.flatnonzero(possible)
        if not len(indices):
            return None
        weights = np.cumsum(places.weight[indices] * np.exp((misses[indices].min() - misses[indices]) / 2))
        index = indices[np.searchsorted(weights, self._random.uniform(0, weights[-1]))]
        ground_map = self._background.ground_map
        x = float(places.x[index] + self._random.uniform(-0.5, 0.5) * ground_map.to_view.sx)
        height = float(places.height[index])
        box = Box.standing((x, float(places.y[index])), ASPECT * height, height)
        is_plain = box.margin(ground_map.size) > 0 and not places.occlusion[index]
        return Spot(box, ground_behind=ground_behind(ground_map, box) if is_plain else 1)

    def _cast_for(self, spot: Spot, keys: frozenset[str]) -> Placement | None:
        scene = self._background.scene
        start = self._background.document
        company = [placement.candidate for placement in self._cast]
        query = replace(_METHOD.descriptor.query(scene, spot.box, start.brief, company), segments=keys)
        plane = self._background.ground_map.plane
        request = CastRequest(
            scene,
            spot,
            start.light,
            plane,
            [],
            self._cast,
            self._sampling,
            start.brief,
            rosters=self._rosters,
            shuffler=self._shuffler,
        )
        return _METHOD.cast(request, query, self._pool)

    def _try(self, placement: Placement, nudges: Sequence[float]) -> None:
        """Add the person at the first of these steps to the side at which everybody is within the ranges."""
        background = self._background
        scene = background.scene
        if not self._recipe.size.holds(placement.box.height / scene.size[1]):
            return
        person = _UNLIT.person(scene, placement, self._pool, len(self.people) + 1)
        cutout = self._pool.cutout(placement.candidate.small())
        for nudge in nudges:
            moved = person.but(foot=(person.foot[0] + nudge * person.height, person.foot[1])) if nudge else person
            bodies = joined(self.bodies, body_of(moved, cutout, background.document, background.hidden_below))
            if self._allows(bodies):
                self.people.append(moved.but(look=_METHOD.finish.look_of(scene, placement, self._pool)))
                self.bodies = bodies
                box = Transform(1, 1, nudge * placement.box.height).box(placement.box)
                self._cast.append(replace(placement, box=box))
                self._take(box)
                return

    def _allows(self, bodies: list[Body]) -> bool:
        for number, body in enumerate(bodies):
            if number < len(self.bodies) and body is self.bodies[number]:
                continue
            shares = body.shares
            if shares["visible"] < LEAST_VISIBLE:
                return False
            if not all(self._range(name, number).holds(shares[name]) for name in SHARES):
                return False
        return True

    def _range(self, name: str, number: int) -> Range:
        """The range of one of SHARES, for the person who is placed after `number` others."""
        wanted = getattr(self._recipe, name)
        return Range(0, wanted.high) if name == "overlap" and not number else wanted

    def _take(self, box: Box) -> None:
        """Update the estimates for someone who stands in this box of the view."""
        places = self._background.footholds
        body = Box.standing(box.foot, BODY * box.height, box.height)
        shared: Array = places.covered(body)
        is_behind = places.y < box.y1
        self._overlap += np.where(is_behind, shared / (BODY * places.height**2), 0)
        self._free &= (shared == 0) | ~is_level_with(places.y, box)
        self._free &= is_behind | (shared <= self._recipe.overlap.high * body.area)
