"""What edits work with."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from compositor.analysis.ground_map import plane
from compositor.analysis.prediction import prediction
from compositor.analysis.scene import Scene
from compositor.core.document import Document, Person
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Point
from compositor.core.licences import Licence
from compositor.core.photo import MAX_SIDE, Photo
from compositor.core.plane import Plane
from compositor.methods import METHODS
from compositor.who.casting import Placement
from compositor.who.descriptors import DINO
from compositor.who.pool import Pool, Query

Pixels = Annotated[float, Field(ge=-10 * MAX_SIDE, le=10 * MAX_SIDE)]
Place = tuple[Pixels, Pixels]
Length = Annotated[float, Field(gt=0, le=MAX_SIDE)]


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

    def query(self, document: Document, box: Box, company: list[Person]) -> Query:
        """A pool query for a box of the photo: people of any shape, whose licence suits the use and the company."""
        query = DINO.query(self.scene, self.scene.to_photo.inverse.box(box), document.brief, company)
        return replace(query, min_iou=0)

    def relit(self, document: Document, person: Person) -> Person:
        """The person, with their colour, blur and grain matched to their place; unchanged if no longer in the pool."""
        query = self.query(document, person.box, [])
        query = replace(query, segment=person.segment, licences=frozenset(Licence), mine=False)
        for candidate in self.pool.search(query):
            placement = Placement(candidate, self.scene.to_photo.inverse.box(person.box), person.flip)
            return person.but(look=METHODS[document.brief.method].finish.look_of(self.scene, placement, self.pool))
        return person


class Edit(Frozen):
    @abstractmethod
    def apply(self, document: Document, context: EditContext) -> Document: ...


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


def adult_at(document: Document, row: float) -> float:
    """The height in pixels of an adult whose feet are on this row.

    It is never quite zero, so that people keep their proportions when the horizon passes their feet and comes back.
    """
    return max(float(plane_of(document).height_at(row)), 0.01 * document.height)


def bounded(document: Document, height: float) -> float:
    """A person's height in pixels, kept between 0.2% of the photo's and four times the photo's."""
    return min(max(height, 0.002 * document.height), 4 * document.height)


def analysed(scene: Scene) -> Scene:
    """The scene, after running the analyses that edits and candidates need. The paper's method runs none of them."""
    plane(scene)
    prediction(scene)
    return scene
