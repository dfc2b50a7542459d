"""Edits to the whole picture: its ground plane, sun, zones and background."""

import math
from typing import Annotated, Literal

from pydantic import Field

from compositor.core.camera import FULL_FRAME, Camera
from compositor.core.document import ADULT, Document, Person
from compositor.core.light import Light
from compositor.core.masks import brushed
from compositor.core.plane import Plane
from compositor.editing.context import (
    Edit,
    EditContext,
    EditError,
    Length,
    Pixels,
    Place,
    Stroke,
    adult_at,
    bounded,
    plane_of,
)
from compositor.methods import METHODS

Share = Annotated[float, Field(ge=0, le=1)]
_SHORTEST_REFERENCE = 8
"""In pixels. Below this, or below 1% of the photo's height, a slip of the hand would change the scale greatly."""
_NEAREST_TO_HORIZON = 0.005
"""How far below the horizon a reference must stand, as a share of the photo's height. By eye."""


class Horizon(Edit):
    """Move the horizon to a row, keeping the camera's height. Everybody resizes."""

    op: Literal["horizon"]
    row: Pixels

    def apply(self, document: Document, context: EditContext) -> Document:
        return refitted(document, document.but(plane=plane_of(document)._replace(horizon=self.row)), context)


class Reference(Edit):
    """Set the scale: something that stands at `foot` is `height` pixels and `metres` tall. Everybody resizes.

    With `horizon`, the horizon moves to that row first.
    """

    op: Literal["reference"]
    foot: Place
    height: Length
    metres: float = Field(ge=0.05, le=1000)
    horizon: Pixels | None = None

    def apply(self, document: Document, context: EditContext) -> Document:
        shortest = max(_SHORTEST_REFERENCE, math.ceil(0.01 * document.height))
        if self.height < shortest:
            raise EditError(f"The reference's height must be at least {shortest} pixels. Measure something taller.")
        horizon = plane_of(document).horizon if self.horizon is None else self.horizon
        below_horizon = self.foot[1] - horizon
        if below_horizon < _NEAREST_TO_HORIZON * document.height:
            raise EditError("The reference must stand on the ground, below the horizon.")
        adult = self.height * ADULT / self.metres
        plane = Plane(horizon, max(adult / below_horizon, 1e-3))
        return refitted(document, document.but(plane=plane), context)


class Sun(Edit):
    """Set any of these for all shadows, and keep the others."""

    op: Literal["sun"]
    direction: float | None = Field(None, ge=-360, le=360)
    length: float | None = Field(None, ge=0, le=4)
    softness: float | None = Field(None, ge=0.002, le=0.12)
    strength: float | None = Field(None, ge=0, le=1)
    tint: tuple[Share, Share, Share] | None = None

    def apply(self, document: Document, context: EditContext) -> Document:
        settings = self.model_dump(exclude={"op"}, exclude_none=True)
        return document.but(light=(document.light or Light()).but(**settings, by_hand=True))


class Effects(Edit):
    """Set any of these for everybody, and keep the others. See the fields of `Light` that have the same names."""

    op: Literal["effects"]
    contact: float | None = Field(None, ge=0, le=4)
    walls: float | None = Field(None, ge=0, le=3)
    relight: float | None = Field(None, ge=0, le=3)
    folds: float | None = Field(None, ge=0, le=3)
    reflection: float | None = Field(None, ge=0, le=1)
    roughness: float | None = Field(None, ge=0, le=0.1)

    def apply(self, document: Document, context: EditContext) -> Document:
        settings = self.model_dump(exclude={"op"}, exclude_none=True)
        if settings.keys() & {"reflection", "roughness"}:
            settings["reflection_by_hand"] = True
        return document.but(light=(document.light or Light()).but(**settings))


class Lens(Edit):
    """Set any of these, and keep the others. People lean with the verticals, and shadows follow the lens."""

    op: Literal["camera"]
    focal: float | None = Field(None, ge=8, le=600, description="In millimetres, on full frame.")
    roll: float | None = Field(None, ge=-20, le=20)
    convergence: float | None = Field(None, ge=-40, le=40)

    def apply(self, document: Document, context: EditContext) -> Document:
        settings = self.model_dump(exclude={"op"}, exclude_none=True)
        if self.focal:
            settings["focal"] = self.focal / FULL_FRAME
        return document.but(camera=(document.camera or Camera())._replace(**settings))


class Paint(Stroke):
    """Paint where Shuffle may or may not put people's feet, or rub either out."""

    op: Literal["paint"]
    zone: Literal["allowed", "forbidden", "erase"]

    def apply(self, document: Document, context: EditContext) -> Document:
        zones = {
            name: brushed(getattr(document, name), document.size, self.points, self.radius, add=name == self.zone)
            for name in ("allowed", "forbidden")
        }
        return document.but(**zones)


def on_new_background(document: Document, context: EditContext) -> Document:
    """The same people and settings, lit for the context's photo, which shows the same view at any size."""
    width, height = context.scene.photo_size
    if abs(width * document.height / (height * document.width) - 1) > 0.015:
        raise EditError(
            f"The new background is {width} × {height} pixels, which is not the shape of "
            f"{document.width} × {document.height}. It must show the same view."
        )
    if document.erasures:
        # An erasure holds the old photo's pixels.
        note = "Erased people are not carried over to a new background."
        document = document.but(erasures=[], notes=[*document.notes, note])
    document = document.resized((width, height))
    context.scene.know(document.known, context.pool.cutout)
    return context.all_relit(METHODS[document.brief.method].finish.with_light(document, context.scene))


def refitted(old: Document, new: Document, context: EditContext) -> Document:
    """`new`, which has `old`'s people on other ground, with each resized as an adult in their place is, and relit."""

    def resized(person: Person) -> Person:
        growth = adult_at(new, person.foot) / adult_at(old, person.foot)
        return person.but(height=bounded(new, person.height * growth))

    return context.all_relit(new.but(people=[resized(person) for person in new.people]))
