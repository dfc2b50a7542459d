"""Seating someone where the user points."""

from typing import Literal

import numpy as np

from compositor.compose import with_plane
from compositor.core.document import Document
from compositor.core.masks import Mask
from compositor.editing.context import Edit, EditContext, EditError, Place, inside
from compositor.editing.people import Key, check_room, with_newcomer
from compositor.where.layout import Constraints
from compositor.where.room import covered
from compositor.where.seats import NoSeatError, seat_at


class Sit(Edit):
    """Seat someone on a point, such as the top of a bench or a step: the best fit, or a segment of your choice."""

    op: Literal["sit"]
    point: Place
    segment: Key | None = None

    def apply(self, document: Document, context: EditContext) -> Document:
        check_room(document)
        scene = context.scene
        point = scene.to_photo.inverse.point(inside(document, self.point))
        try:
            spot = seat_at(scene, point, Constraints.by(document, scene))
        except NoSeatError as error:
            raise EditError(str(error)) from error
        return with_newcomer(document, context, spot, self.segment)


class Reserve(Sit):
    """A seat that an order fills before it places anybody else, so that nobody takes it or stands in front of it."""


def reserved(seats: list[Reserve], empty: Document, context: EditContext) -> Document:
    """A document to compose over: its sitters are locked, and the ground from which they would be hidden is closed."""
    document = empty
    for seat in seats:
        document = seat.apply(with_plane(document, context.scene), context)
    constraints = Constraints.by(document, context.scene)
    ground_map = constraints.ground_map(context.scene)
    rows = ground_map.centres[1]
    in_front = [(covered(ground_map, box) > 0) & (rows > box.centre[1]) for box in constraints.people]
    sitters = [person.but(locked=True) for person in document.people]
    return document.but(people=sitters, forbidden=Mask.of(np.any(in_front, 0)))


def released(document: Document, sitters: int) -> Document:
    """What was composed over `reserved`, as if the sitters had been added to the others afterwards."""
    ordered = sorted(document.people, key=lambda person: person.locked)
    people = [person.but(id=id, locked=False) for id, person in enumerate(ordered, 1)]
    brief = document.brief.but(people=max(document.brief.people - sitters, 0))
    return document.but(people=people, forbidden=None, brief=brief)
