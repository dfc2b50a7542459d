"""Painting an area for a crowd, and filling it."""

from typing import Annotated, Literal

from pydantic import Field

from compositor.core.crowds import CrowdArea, Density
from compositor.core.document import MAX_PEOPLE, Document, Person
from compositor.core.masks import Mask, brushed
from compositor.core.spots import Sampling
from compositor.editing.context import EditContext, EditError, Stroke
from compositor.editing.people import with_people
from compositor.editing.recasting import composed_again
from compositor.where.layout import Constraints
from compositor.where.placing import wanted_in_areas

MAX_AREAS = 20
ONLY_DEFAULT = "Only the default method places crowds."
NOBODY_ADDED = "Nobody was added for the crowd: its area is full, too small for its density, or shows no ground."
TOO_MANY = f"The crowd is thinner than its density, since a picture holds at most {MAX_PEOPLE} people."


class Crowd(Stroke):
    """Paint an area, and fill it up to `density` people a square metre. A density of 0 rubs areas out.

    Unlocked people leave the parts that were denser before.
    """

    op: Literal["crowd"]
    density: Density | Annotated[float, Field(ge=0, le=0)]

    def apply(self, document: Document, context: EditContext) -> Document:
        if self.density and document.brief.method != "default":
            raise EditError(ONLY_DEFAULT)
        stroke = brushed(None, document.size, self.points, self.radius, add=True)
        if stroke is None:
            raise EditError("That stroke is outside the photo.")
        denser = [area.mask for area in document.areas if area.density > self.density]

        def leaves(person: Person) -> bool:
            return (
                not person.locked
                and _stands_in(stroke, person, document)
                and any(_stands_in(mask, person, document) for mask in denser)
            )

        staying = [person for person in document.people if not leaves(person)]
        document = with_people(document, context, staying).but(areas=self._repainted(document, stroke))
        return filled(document, context) if self.density else document

    def _repainted(self, document: Document, stroke: Mask) -> list[CrowdArea]:
        """One area for each density. The stroke joins that of its own, and is taken out of the others."""
        areas = [
            area.but(mask=mask)
            for area in document.areas
            if (mask := brushed(area.mask, document.size, self.points, self.radius, add=area.density == self.density))
        ]
        if self.density and all(area.density != self.density for area in areas):
            areas.append(CrowdArea(mask=stroke, density=self.density))
        if len(areas) > MAX_AREAS:
            raise EditError(f"A picture holds crowds of at most {MAX_AREAS} densities. Use one of those again.")
        return areas


def filled(document: Document, context: EditContext) -> Document:
    """The document with everybody that it has, and as many more as its crowd areas need."""
    present = len(document.people)
    wanted = present + wanted_in_areas(context.scene, Constraints.by(document, context.scene))
    if wanted == present:
        return document.but(notes=[*document.notes, NOBODY_ADDED])
    # Only locked people outlast `compose`.
    held = document.but(people=[person.but(locked=True) for person in document.people])
    brief = document.brief.but(people=min(wanted, MAX_PEOPLE))
    result = composed_again(held, context, brief, Sampling(brief.seed + present))
    known = {person.id for person in document.people}
    people = [*document.people, *(person for person in result.people if person.id not in known)]
    return result.but(people=people, notes=[*result.notes, TOO_MANY] if wanted > MAX_PEOPLE else result.notes)


def _stands_in(mask: Mask, person: Person, document: Document) -> bool:
    column = int(person.foot[0] * mask.width / document.width)
    row = int(person.foot[1] * mask.height / document.height)
    return 0 <= column < mask.width and 0 <= row < mask.height and bool(mask.grid()[row, column])
