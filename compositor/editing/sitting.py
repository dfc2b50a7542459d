"""Seating someone where the user points."""

from typing import Literal

from compositor.core.document import Document
from compositor.editing.context import Edit, EditContext, EditError, Place, inside
from compositor.editing.people import Key, check_room, with_newcomer
from compositor.where.layout import Constraints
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
