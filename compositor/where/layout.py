"""What every placer is given, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from compositor.analysis.ground_map import GroundMap, map_ground
from compositor.analysis.scene import Scene
from compositor.core.crowds import CrowdArea
from compositor.core.document import MAX_PEOPLE, Document
from compositor.core.geometry import Array, Box, Size, Transform, resize
from compositor.core.masks import Mask
from compositor.core.plane import Plane
from compositor.core.spots import Sampling, Spot


@dataclass(frozen=True)
class Layout:
    """A placer's result: a spot for each person, and perhaps fewer than were asked for."""

    spots: list[Spot]
    shortage: str
    """Why there are no more spots, as the end of a sentence for the user."""


@dataclass(frozen=True)
class Constraints:
    """What a placer must respect, in the view's pixels: people who stay, the plane, painted zones and erased people."""

    people: tuple[Box, ...] = ()
    plane: Plane | None = None
    allowed: Mask | None = None
    forbidden: Mask | None = None
    erased: tuple[Box, ...] = ()
    areas: tuple[CrowdArea, ...] = ()
    poses: frozenset[str] | None = None
    """The values of the `pose` tag that the user asked for, which decide who gets a seat. None allows all."""
    sitters: int = MAX_PEOPLE
    """The most people who sit, unless the user asked for no others."""

    @classmethod
    def by(cls, document: Document, scene: Scene) -> "Constraints":
        """The constraints that a document sets, scaled to the scene's view."""
        seen = document.but(people=[]).resized(scene.size)
        to_view = Transform.between(document.size, scene.size)
        return cls(
            people=tuple(to_view.box(person.box) for person in document.people),
            plane=seen.plane,
            allowed=seen.allowed,
            forbidden=seen.forbidden,
            erased=tuple(erasure.box for erasure in seen.erasures if erasure.of_person),
            areas=tuple(document.areas),
            poses=frozenset(document.brief.cast["pose"]) if "pose" in document.brief.cast else None,
        )

    def ground_map(self, scene: Scene) -> GroundMap:
        """The scene's, without erased people and with the user's plane."""
        found = map_ground(scene, self.erased)
        return scene.in_memory("ground", lambda: replace(found, plane=self.plane or found.plane), (found, self.plane))

    def around(self, spots: Iterable[Spot]) -> "Constraints":
        """These constraints, once somebody is in each of the spots."""
        return replace(self, people=(*self.people, *(spot.box for spot in spots)))

    def permitted(self, grid: Size) -> Array:
        """(rows, columns) bool, for a grid of this size that spans the photo: where the painted zones allow feet."""
        allowed = resize(self.allowed.grid(), grid) > 127 if self.allowed else np.ones(grid[::-1], bool)
        return allowed & (resize(self.forbidden.grid(), grid) == 0) if self.forbidden else allowed


UNCONSTRAINED = Constraints()


class Placer(Protocol):
    """Chooses up to `count` spots in a scene."""

    def __call__(
        self, scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED
    ) -> Layout: ...
