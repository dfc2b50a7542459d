"""What edits work with."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from compositor.analysis.ground_map import detections, plane
from compositor.analysis.prediction import prediction
from compositor.analysis.scene import Scene
from compositor.core.document import Document, Person
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Point, Transform
from compositor.core.licences import Licence
from compositor.core.photo import MAX_SIDE, Photo
from compositor.core.plane import Plane
from compositor.core.spots import Spot
from compositor.methods import METHODS
from compositor.who.casting import CROWD, Placement
from compositor.who.descriptors import DINO
from compositor.who.pool import Candidate, Pool, Query

Pixels = Annotated[float, Field(ge=-10 * MAX_SIDE, le=10 * MAX_SIDE)]
Place = tuple[Pixels, Pixels]
Length = Annotated[float, Field(gt=0, le=MAX_SIDE)]
_LEAST_ADULT = 0.0025
_LEAST_HEIGHT = 0.0005
"""Shares of the photo's height. The second is lower, so that someone short keeps their proportion to the first."""


class EditError(Exception):
    """The edit cannot be made. The message says why, for the user."""


@dataclass(frozen=True)
class EditContext:
    scene: Scene
    pool: Pool
    photo: Callable[[], Photo]
    """Decodes the whole photo, which few edits need."""
    keep: Callable[[Array], str] | None = None
    """Stores an RGBA picture for a document to pin, and gives the name that `pool.cutout` reads it by."""

    def spot(self, box: Box) -> Spot:
        """The spot of the view for an adult who would fill a box of the photo."""
        return Spot(self.scene.to_photo.inverse.box(box))

    def query(self, document: Document, spot: Spot, company: list[Person]) -> Query:
        """A pool query for people of any shape, who suit the document's cast, its use and the company's licences.

        It leaves out the company. A crowd may have used up the pool, so of that it leaves out only the nearest.
        """
        foot = self.scene.to_photo.point(spot.box.foot)
        nearest = sorted(company, key=lambda person: math.dist(person.foot, foot))[:CROWD]
        query = DINO.query(self.scene, spot.box, document.brief, company)
        return replace(query, min_iou=0, exclude=frozenset(person.segment for person in nearest))

    def entry_of(self, document: Document, person: Person) -> Candidate | None:
        """The pool's entry for a person of the picture, or None if it has none any longer."""
        return self._entries(document, [person]).get(person.segment)

    def seat_of(self, document: Document, person: Person) -> Point | None:
        """The point of the photo on which a person sits. None if they stand."""
        entry = self.entry_of(document, person)
        if not (entry and entry.tags.seat and entry.tags.pose == "sitting"):
            return None
        x, y = entry.tags.seat
        return Transform.into(person.box, (1, 1)).inverse.point((1 - x if person.flip else x, y))

    def relit(self, document: Document, person: Person) -> Person:
        """The person, with their colour, blur and grain matched to their place; unchanged if no longer in the pool."""
        return self._lit(document, person, self.entry_of(document, person))

    def all_relit(self, document: Document) -> Document:
        """The document with everybody `relit`, for one search of the pool."""
        entries = self._entries(document, document.people) if document.people else {}
        return document.but(people=[self._lit(document, one, entries.get(one.segment)) for one in document.people])

    def _entries(self, document: Document, people: list[Person]) -> dict[str, Candidate]:
        segments = frozenset(person.segment for person in people)
        query = self.query(document, self.spot(people[0].box), [])
        anyone = replace(query, licences=frozenset(Licence), mine=False, tags={})
        return {one.segment: one for one in self.pool.search(replace(anyone, segments=segments, limit=len(segments)))}

    def _lit(self, document: Document, person: Person, entry: Candidate | None) -> Person:
        if entry is None:
            return person
        placement = Placement(entry, self.scene.to_photo.inverse.box(person.box), person.flip)
        return person.but(look=METHODS[document.brief.method].finish.look_of(self.scene, placement, self.pool))


class Edit(Frozen):
    @abstractmethod
    def apply(self, document: Document, context: EditContext) -> Document: ...


class PersonEdit(Edit):
    person: int

    @abstractmethod
    def change(self, person: Person, document: Document, context: EditContext) -> Person: ...

    def apply(self, document: Document, context: EditContext) -> Document:
        changed = self.change(person_in(document, self.person), document, context)
        return document.but(people=[changed if other.id == self.person else other for other in document.people])


class Stroke(Edit):
    points: list[Place] = Field(min_length=1, max_length=5000)
    radius: Annotated[float, Field(gt=0, le=4000)]


def person_in(document: Document, id: int) -> Person:
    for person in document.people:
        if person.id == id:
            return person
    raise EditError(f"There is no person {id} in this picture.")


def inside(document: Document, point: Point) -> Point:
    """The point itself. Raises `EditError` if it is outside the photo."""
    if not (0 <= point[0] <= document.width and 0 <= point[1] <= document.height):
        raise EditError(f"That point is outside the photo, which is {document.width} × {document.height} pixels.")
    return point


def plane_of(document: Document) -> Plane:
    assert document.plane, "A document is given a plane before it is edited."
    return document.plane


def adult_at(document: Document, foot: Point) -> float:
    """The height in pixels of an adult who stands at this point.

    It is never quite zero, so that people keep their proportions when the horizon passes their feet and comes back.
    """
    return max(document.adult_at(foot), _LEAST_ADULT * document.height)


def bounded(document: Document, height: float) -> float:
    """A person's height in pixels, kept between 0.05% of the photo's and four times the photo's."""
    return min(max(height, _LEAST_HEIGHT * document.height), 4 * document.height)


def analysed(scene: Scene) -> Scene:
    """The scene, after running the analyses that edits and candidates need. The paper's method runs none of them."""
    plane(scene)
    prediction(scene)
    detections(scene)
    return scene
