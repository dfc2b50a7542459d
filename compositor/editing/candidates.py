"""Who else could stand or sit where a person does."""

from collections.abc import Iterator
from dataclasses import replace

from compositor.core.document import Cast, Document, Person
from compositor.core.geometry import Box
from compositor.core.spots import Sampling, Spot
from compositor.editing.context import EditContext
from compositor.where.room import ASPECT
from compositor.who.casting import CastRequest, Placement, ranked, tags_of


def cast_request(document: Document, context: EditContext, spot: Spot, company: list[Person]) -> CastRequest:
    """For a spot of the view, among people who are there already."""
    return CastRequest(
        scene=context.scene,
        spot=spot,
        light=document.light,
        plane=document.plane and document.plane.through(context.scene.to_photo.inverse),
        present=tags_of(company, context.query(document, spot, company), context.pool),
        cast=[],
        sampling=Sampling(document.brief.seed + len(document.people)),
        brief=document.brief.but(people=len(company) + 1),
        earlier=document.but(people=company).resized(context.scene.size).people,
    )


def spot_of(person: Person, document: Document, context: EditContext) -> Spot:
    """The spot of the view that a person takes: the box that they would fill if they stood upright, and their seat."""
    height = person.height / person.stature
    spot = context.spot(Box.standing(person.foot, ASPECT * height, height))
    seat = context.seat_of(document, person)
    return replace(spot, seat=context.scene.to_photo.inverse.point(seat)) if seat else spot


def cast_for(spot: Spot, cast: Cast) -> Cast:
    """The cast for a spot that the user chose. Poses that would rule it out, by sitting or by standing, are dropped."""
    if any((pose == "sitting") == bool(spot.seat) for pose in cast.get("pose", ())):
        return cast
    return {tag: values for tag, values in cast.items() if tag != "pose"}


def candidates(document: Document, context: EditContext, person: Person, wanted: Cast) -> Iterator[Placement]:
    """The best fitting first, among those whom the picture's use, its cast and its other people's licences allow.

    For each tag that it names, `wanted` takes the place of the picture's cast.
    """
    spot = spot_of(person, document, context)
    if cast_for(spot, wanted) != wanted:
        # The user wants to see sitters for someone who stands, or the reverse.
        spot = replace(spot, seat=None if spot.seat else spot.box.centre)
    company = [other for other in document.people if other.id != person.id]
    document = document.but(brief=document.brief.but(cast=cast_for(spot, document.brief.cast) | wanted))
    query = context.query(document, spot, company)
    query = replace(query, exclude=query.exclude | {person.segment})
    return ranked(cast_request(document, context, spot, company), query, context.pool)
