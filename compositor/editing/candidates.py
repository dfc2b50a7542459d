"""Who else could stand where a person does."""

from dataclasses import replace

from pydantic import BaseModel

from compositor.core.document import Document, Person
from compositor.core.geometry import Box
from compositor.core.spots import Sampling, Spot
from compositor.editing.context import EditContext
from compositor.people.tags import ACTIVITIES, FACINGS, POSES, Activity, Facing, Pose
from compositor.where.room import ASPECT
from compositor.who.casting import CastRequest, Placement, fitted, tags_of
from compositor.who.fit import misfit

_NEAREST = 300
"""How many of the pool's nearest are ranked."""
_SIDEWAYS = frozenset({"left", "right"})


class TagFilter(BaseModel):
    pose: Pose | None = None
    facing: Facing | None = None
    activity: Activity | None = None


def cast_request(document: Document, context: EditContext, box: Box, company: list[Person]) -> CastRequest:
    """For an adult who would fill a box of the photo, among people who are there already."""
    to_view = context.scene.to_photo.inverse
    return CastRequest(
        scene=context.scene,
        spot=Spot(to_view.box(box)),
        light=document.light,
        plane=document.plane and document.plane.through(to_view),
        present=tags_of(company, context.query(document, box, company), context.pool),
        cast=[],
        sampling=Sampling(document.brief.seed + len(document.people)),
    )


def adult_box(person: Person) -> Box:
    """The box that a person would fill if they stood upright, with the usual width."""
    height = person.height / person.stature
    return Box.standing(person.foot, ASPECT * height, height)


def candidates(document: Document, context: EditContext, person: Person, wanted_tags: TagFilter) -> list[Placement]:
    """The best fitting first, among those whom the picture's use and its other people's licences allow."""
    box = adult_box(person)
    company = [other for other in document.people if other != person]
    query = context.query(document, box, company)
    facings = FACINGS
    if wanted_tags.facing:
        # Someone who faces the other side is flipped.
        facings = _SIDEWAYS if wanted_tags.facing in _SIDEWAYS else frozenset({wanted_tags.facing})
    query = replace(
        query,
        limit=_NEAREST,
        exclude=query.exclude | {person.segment},
        poses=frozenset({wanted_tags.pose} if wanted_tags.pose else POSES),
        facings=facings,
        activities=frozenset({wanted_tags.activity} if wanted_tags.activity else ACTIVITIES),
    )
    request = cast_request(document, context, box, company)
    setting = request.setting
    found = context.pool.search(query)
    found.sort(key=lambda c: (c.tags.activity not in setting.activities, misfit(c, setting, request.company, None)))
    placements = [fitted(request, candidate) for candidate in found]
    if wanted_tags.facing in _SIDEWAYS:
        return [
            replace(placement, flip=placement.candidate.tags.facing != wanted_tags.facing) for placement in placements
        ]
    return placements
