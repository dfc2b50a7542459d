"""Edits to who is in the picture, and where."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from compositor.compose import SILHOUETTE_NOTE, compose, next_id
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Document, Person
from compositor.core.geometry import Box
from compositor.editing.candidates import adult_box, cast_request
from compositor.editing.context import (
    Edit,
    EditContext,
    EditError,
    Length,
    Place,
    adult_at,
    bounded,
    inside,
    person_in,
    plane_of,
)
from compositor.editing.lookalikes import without_erased
from compositor.methods import METHODS
from compositor.where.room import ASPECT
from compositor.who.casting import cast_fitting, fitted

Key = Annotated[str, Field(pattern=r"^[\w.-]{1,80}$")]
_SMALLEST_ADDED = 0.02
"""Nobody is added where an adult is shorter than this share of the photo's height. By eye."""
_FIRST_HEIGHT = 0.25
"""The share of the photo's height that the first person gets, if they are put above the horizon. By eye."""


class Add(Edit):
    """Put someone's feet at a point: the best fit, or a segment of your choice."""

    op: Literal["add"]
    foot: Place
    segment: Key | None = None

    def apply(self, document: Document, context: EditContext) -> Document:
        check_room(document)
        _, row = inside(document, self.foot)
        if adult_at(document, row) < _SMALLEST_ADDED * document.height:
            if document.people:
                raise EditError("That point is at or above the horizon. Pick one below it, or drag the horizon up.")
            # The first person shows where the ground is.
            plane = plane_of(document)
            document = document.but(plane=plane._replace(horizon=row - _FIRST_HEIGHT * document.height / plane.slope))
        height = bounded(document, adult_at(document, row))
        return with_newcomer(document, context, Box.standing(self.foot, ASPECT * height, height), self.segment)


class PersonEdit(Edit):
    person: int

    @abstractmethod
    def change(self, person: Person, document: Document, context: EditContext) -> Person: ...

    def apply(self, document: Document, context: EditContext) -> Document:
        changed = self.change(person_in(document, self.person), document, context)
        return document.but(people=[changed if other.id == self.person else other for other in document.people])


class Swap(PersonEdit):
    """Replace a person with another segment, of the same standing height."""

    op: Literal["swap"]
    segment: Key
    flip: bool | None = None

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        others = [other for other in document.people if other != person]
        new = cast_in(document, context, adult_box(person), others, self.segment, self.flip, person.id)
        return new.but(foot=person.foot, locked=person.locked, retouch=person.retouch)


class Move(PersonEdit):
    """Their size follows the ground plane, and their light the new place. Some of them must stay in the photo."""

    op: Literal["move"]
    foot: Place

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        growth = adult_at(document, self.foot[1]) / adult_at(document, person.foot[1])
        moved = person.but(foot=self.foot, height=bounded(document, person.height * growth))
        if not moved.box.overlap(Box(0, 0, *document.size)):
            inside(document, self.foot)
        return context.relit(document, moved)


class Scale(PersonEdit):
    """Set the height of their box, in pixels."""

    op: Literal["scale"]
    height: Length

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return context.relit(document, person.but(height=bounded(document, self.height)))


class Flip(PersonEdit):
    op: Literal["flip"]

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return person.but(flip=not person.flip)


class Lock(PersonEdit):
    """Shuffle keeps locked people."""

    op: Literal["lock"]
    locked: bool = True

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return person.but(locked=self.locked)


class Adjust(PersonEdit):
    """Set any of these, and keep the others."""

    op: Literal["adjust"]
    exposure: float | None = Field(None, ge=-2, le=2)
    warmth: float | None = Field(None, ge=-1, le=1)
    opacity: float | None = Field(None, ge=0.05, le=1)
    motion: float | None = Field(None, ge=0, le=0.3)
    sharpness: float | None = Field(None, ge=-1, le=1)
    sunlit: float | None = Field(None, ge=0, le=1)
    footing: float | None = Field(None, ge=0, le=0.1)

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return person.but(retouch=person.retouch.but(**self.model_dump(exclude={"op", "person"}, exclude_none=True)))


class Delete(Edit):
    op: Literal["delete"]
    person: int

    def apply(self, document: Document, context: EditContext) -> Document:
        gone = person_in(document, self.person)
        return with_people(document, context, [person for person in document.people if person != gone])


class Shuffle(Edit):
    """Cast again. `people` counts the locked ones, and by default stays as it is."""

    op: Literal["shuffle"]
    people: int | None = Field(None, ge=1, le=MAX_PEOPLE)
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    mine: bool | None = None

    def apply(self, document: Document, context: EditContext) -> Document:
        seed = (document.brief.seed + 1) % MAX_SEED if self.seed is None else self.seed
        brief = document.brief.but(people=self.people or len(document.people) or document.brief.people, seed=seed)
        brief = brief.but(avoid=[person.segment for person in document.people if not person.locked])
        if self.mine is not None:
            brief = brief.but(mine=self.mine)
        return without_erased(document, context, lambda context: compose(context.scene, brief, context.pool, document))


def check_room(document: Document) -> None:
    if len(document.people) >= MAX_PEOPLE:
        raise EditError(f"A picture holds at most {MAX_PEOPLE} people.")


def with_people(document: Document, context: EditContext, people: list[Person]) -> Document:
    """The document with these people, and without its note on how many were placed."""
    return document.but(
        people=people, notes=[note for note in document.notes if note in (SILHOUETTE_NOTE, *context.scene.notes)]
    )


def with_newcomer(document: Document, context: EditContext, box: Box, segment: str | None = None) -> Document:
    """The document with one more person, in an adult's box of the photo: `segment`, or else the best fit."""

    def cast(context: EditContext) -> Document:
        person = cast_in(document, context, box, document.people, segment, None, next_id(document.people))
        return with_people(document, context, [*document.people, person])

    return cast(context) if segment else without_erased(document, context, cast)


def cast_in(
    document: Document,
    context: EditContext,
    box: Box,
    company: list[Person],
    segment: str | None,
    flip: bool | None,
    id: int,
) -> Person:
    """A lit person for an adult's box of the photo. A `segment` or `flip` that is None is chosen to fit."""
    request = cast_request(document, context, box, company)
    query = context.query(document, box, company)
    if segment is None:
        placement = cast_fitting(request, query, context.pool)
    else:
        placement = next(
            (fitted(request, found) for found in context.pool.search(replace(query, segment=segment))), None
        )
    if placement is None:
        raise EditError("The pool has no such person who is not here already and whose licence suits this picture.")
    placement = placement if flip is None else replace(placement, flip=flip)
    return METHODS[document.brief.method].finish.person(context.scene, placement, context.pool, id)
