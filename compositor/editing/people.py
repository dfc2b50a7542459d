"""Edits to who is in the picture, and where."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from compositor.analysis.ground_map import map_ground
from compositor.compose import SILHOUETTE_NOTE, dressed_anew, next_id
from compositor.core.document import ADULT, MAX_PEOPLE, Document, Person
from compositor.core.geometry import Box, Point
from compositor.core.spots import Spot
from compositor.editing.candidates import cast_for, cast_request, spot_of
from compositor.editing.context import (
    Edit,
    EditContext,
    EditError,
    Length,
    PersonEdit,
    Place,
    adult_at,
    bounded,
    inside,
    person_in,
    plane_of,
)
from compositor.editing.lookalikes import without_erased
from compositor.methods import METHODS
from compositor.where.room import ASPECT, FEWEST_PIXELS
from compositor.who.casting import cast_fitting, fitted
from compositor.who.wanted import KEY

Key = Annotated[str, Field(pattern=f"^{KEY}$")]
_AT_HORIZON = 0.02
"""Where an adult is shorter than this share of the photo's height, the ground may have been misjudged. By eye."""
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
        adult = document.adult_at(self.foot)
        known = document.known
        is_guess = not (document.people or known.depth or known.camera_height) and known.horizon is None
        if is_guess and (adult < _AT_HORIZON * document.height or (adult > row and not _shows_ground(context))):
            # The first person shows where the ground is.
            plane = plane_of(document)
            document = document.but(plane=plane._replace(horizon=row - _FIRST_HEIGHT * document.height / plane.slope))
        elif not adult:
            raise EditError("That point is at or above the horizon. Pick one below it, or drag the horizon up.")
        elif adult < min(FEWEST_PIXELS, _AT_HORIZON * document.height):
            raise EditError(f"Someone there would be under {FEWEST_PIXELS} pixels tall. Pick a nearer point.")
        height = bounded(document, adult_at(document, self.foot))
        spot = context.spot(Box.standing(self.foot, ASPECT * height, height))
        return with_newcomer(document, context, spot, self.segment)


class Swap(PersonEdit):
    """Replace a person with another segment, of the same standing height, in the same place or seat."""

    op: Literal["swap"]
    segment: Key
    flip: bool | None = None

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        others = [other for other in document.people if other.id != person.id]
        spot = spot_of(person, document, context)
        new = person_for(document, context, spot, others, self.segment, self.flip, person.id)
        foot = new.foot if spot.seat else person.foot
        return new.but(foot=foot, metres=new.metres and person.metres, locked=person.locked, retouch=person.retouch)


class Move(PersonEdit):
    """Their size follows the ground plane, and their light the new place. Some of them must stay in the photo."""

    op: Literal["move"]
    foot: Place

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        growth = adult_at(document, self.foot) / adult_at(document, person.foot)
        moved = person.but(foot=self.foot, height=bounded(document, person.height * growth))
        if not moved.box.overlap(Box(0, 0, *document.size)):
            inside(document, self.foot)
        return context.relit(document, moved)


class Scale(PersonEdit):
    """Set the height of their box, in pixels."""

    op: Literal["scale"]
    height: Length

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        scaled = person.but(height=bounded(document, self.height))
        return context.relit(document, _kept_seated(person, scaled, context.seat_of(document, person)))


class Stature(PersonEdit):
    """Set how tall they are when they stand, in metres. Their size follows from their seat, or else the ground."""

    op: Literal["stature"]
    metres: float = Field(ge=0.5, le=2.5)

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        seat = context.seat_of(document, person)
        metres = person.metres or ADULT * person.height / person.stature / adult_at(document, person.foot)
        before = person.but(metres=metres) if seat else person
        resized = before.but(height=bounded(document, person.height * self.metres / metres))
        return context.relit(document, _kept_seated(before, resized, seat))


class Flip(PersonEdit):
    op: Literal["flip"]

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return _kept_seated(person, person.but(flip=not person.flip), context.seat_of(document, person))


class Lock(PersonEdit):
    """Shuffle keeps locked people."""

    op: Literal["lock"]
    locked: bool = True

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return person.but(locked=self.locked)


class Delete(Edit):
    op: Literal["delete"]
    person: int

    def apply(self, document: Document, context: EditContext) -> Document:
        gone = person_in(document, self.person)
        return with_people(document, context, [person for person in document.people if person.id != gone.id])


def _shows_ground(context: EditContext) -> bool:
    """If it does not, the network's horizon means nothing."""
    return bool((map_ground(context.scene).ground > 0.5).any())


def check_room(document: Document) -> None:
    if len(document.people) >= MAX_PEOPLE:
        raise EditError(f"A picture holds at most {MAX_PEOPLE} people.")


def with_people(document: Document, context: EditContext, people: list[Person]) -> Document:
    """The document with these people, and without its note on how many were placed."""
    return document.but(
        people=people, notes=[note for note in document.notes if note in (SILHOUETTE_NOTE, *context.scene.notes)]
    )


def with_newcomer(document: Document, context: EditContext, spot: Spot, segment: str | None = None) -> Document:
    """The document with one more person, in a spot of the view: `segment`, or else the best fit."""

    def cast(context: EditContext) -> Document:
        person = person_for(document, context, spot, document.people, segment, None, next_id(document.people))
        return with_people(document, context, [*document.people, person.but(retouch=document.retouch)])

    return cast(context) if segment else without_erased(document, context, cast)


def person_for(
    document: Document,
    context: EditContext,
    spot: Spot,
    company: list[Person],
    segment: str | None,
    flip: bool | None,
    id: int,
) -> Person:
    """A lit person for a spot of the view. A `segment` or `flip` that is None is chosen to fit."""
    cast = {} if segment else cast_for(spot, document.brief.cast)
    document = document.but(brief=document.brief.but(cast=cast))
    request = cast_request(document, context, spot, company)
    query = context.query(document, spot, company)
    if segment is None:
        placement = cast_fitting(request, query, context.pool)
    else:
        placement = next(
            (fitted(request, found) for found in context.pool.search(replace(query, segment=segment))), None
        )
    if placement is None and segment is None:
        who = "who sits" if spot.seat else "who stands"
        tags = " and has the cast's tags" if cast else ""
        raise EditError(f"The pool has nobody else {who}{tags}, and whose licence suits this picture.")
    if placement is None:
        raise EditError("The pool has no such person who is not here already and whose licence suits this picture.")
    person = METHODS[document.brief.method].finish.person(context.scene, placement, context.pool, id)
    person = dressed_anew(person, placement, company, context.pool)
    if flip is None or flip == person.flip:
        return person
    seat = spot.seat and context.scene.to_photo.point(spot.seat)
    return context.relit(document, _kept_seated(person, person.but(flip=flip), seat))


def _kept_seated(old: Person, new: Person, seat: Point | None) -> Person:
    """`new`, who is `old` flipped or resized, moved so that they rest on the same seat if they have one."""
    growth = new.height / old.height
    new = new.but(metres=old.metres and growth * old.metres)
    if seat is None:
        return new
    mirror = 1 if new.flip == old.flip else -1
    across, down = old.foot[0] - seat[0], old.foot[1] - seat[1]
    return new.but(foot=(seat[0] + mirror * growth * across, seat[1] + growth * down))
