"""Edits to how people are drawn: one of them, a selection, or the whole cast."""

from typing import Literal

from pydantic import Field

from compositor.core.document import MAX_PEOPLE, Document, Person, Retouch, Style
from compositor.core.outfit import Dye, Outfit, garments_in
from compositor.editing.context import Edit, EditContext, EditError, PersonEdit, person_in
from compositor.people.parsing import parse


class Retouching(Edit):
    """Settings of a `Retouch`. Those that are None stay as they are."""

    exposure: float | None = Field(None, ge=-2, le=2)
    warmth: float | None = Field(None, ge=-1, le=1)
    saturation: float | None = Field(None, ge=0, le=2)
    opacity: float | None = Field(None, ge=0.05, le=1)
    motion: float | None = Field(None, ge=0, le=0.3)
    sharpness: float | None = Field(None, ge=-1, le=1)
    sunlit: float | None = Field(None, ge=0, le=1)
    footing: float | None = Field(None, ge=0, le=0.1)

    def over(self, retouch: Retouch) -> Retouch:
        return retouch.but(**self.model_dump(include=set(Retouching.model_fields), exclude_none=True))


class Adjust(Retouching, PersonEdit):
    """Set any of these for one person, and keep the others."""

    op: Literal["adjust"]

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        return person.but(retouch=self.over(person.retouch))


class Finish(Retouching):
    """Set any of these for some `people`; or by default for everybody, and for whoever is added later."""

    op: Literal["finish"]
    people: list[int] | None = Field(None, min_length=1, max_length=MAX_PEOPLE)

    def apply(self, document: Document, context: EditContext) -> Document:
        if self.people is None:
            chosen = {person.id for person in document.people}
            document = document.but(retouch=self.over(document.retouch))
        else:
            chosen = {person_in(document, id).id for id in self.people}
        return document.but(
            people=[
                person.but(retouch=self.over(person.retouch)) if person.id in chosen else person
                for person in document.people
            ]
        )


class Clothes(PersonEdit):
    """Recolour either garment, and keep the other. "own" gives it back its colour. A dress is an `upper` garment."""

    op: Literal["clothes"]
    upper: Dye | Literal["own"] | None = None
    lower: Dye | Literal["own"] | None = None

    def change(self, person: Person, document: Document, context: EditContext) -> Person:
        outfit = person.outfit or _own_outfit(person, document, context)
        for garment, dye in (("upper", self.upper), ("lower", self.lower)):
            if dye == "own":
                outfit = outfit.but(**{garment: None})
            elif dye and garment in garments_in(outfit.parts):
                outfit = outfit.but(**{garment: dye})
            elif dye:
                raise EditError(f"No {garment} garment was found on this person.")
        return person.but(outfit=outfit if outfit.upper or outfit.lower else None)


class Restyle(Edit):
    op: Literal["style"]
    style: Style

    def apply(self, document: Document, context: EditContext) -> Document:
        return document.but(style=self.style, brief=document.brief.but(silhouettes=self.style == "white"))


def _own_outfit(person: Person, document: Document, context: EditContext) -> Outfit:
    """The person's clothes as they are: from the pool if it has parsed this very cut-out, and else by the network."""
    entry = context.entry_of(document, person)
    if entry and entry.silhouette:
        raise EditError("This person is a grey shape, since their photo could not be fetched.")
    if entry and entry.tags.parts and person.cutout in entry.cutouts.values():
        return Outfit(parts=entry.tags.parts)
    return Outfit(parts=parse(context.scene.networks, context.pool.cutout(person.cutout)))
