"""Who else could stand where a person does."""

from dataclasses import replace

from pydantic import BaseModel

from compositor.core.document import Document, Person
from compositor.core.geometry import Box
from compositor.core.spots import Draw, Spot
from compositor.editing.context import Desk
from compositor.people.tags import ACTIVITIES, FACINGS, POSES, Activity, Facing, Pose
from compositor.where.room import ASPECT
from compositor.who.casting import Audition, Role, fitted
from compositor.who.fit import Setting, misfit

_NEAREST = 300
_SIDEWAYS = {"left", "right"}


class Wish(BaseModel):
    pose: Pose | None = None
    facing: Facing | None = None
    activity: Activity | None = None


def audition_for(document: Document, desk: Desk, box: Box) -> Audition:
    """For an adult who would fill a box of the photo."""
    spot = Spot(desk.scene.to_photo.inverse.box(box))
    return Audition(desk.scene, spot, document.light, [], Draw(document.brief.seed + len(document.people)))


def adult_box(person: Person) -> Box:
    height = person.height / person.stature
    return Box.standing(person.foot, ASPECT * height, height)


def candidates(document: Document, desk: Desk, person: Person, wish: Wish) -> list[Role]:
    """The best fitting first, among those whom the picture's use and its other people's licences allow."""
    box = adult_box(person)
    query = desk.query(document, box, [other for other in document.people if other != person])
    query = replace(
        query,
        limit=_NEAREST,
        exclude=query.exclude | {person.segment},
        poses=frozenset({wish.pose} if wish.pose else POSES),
        facings=frozenset(_SIDEWAYS if wish.facing in _SIDEWAYS else {wish.facing} if wish.facing else FACINGS),
        activities=frozenset({wish.activity} if wish.activity else ACTIVITIES),
    )
    audition = audition_for(document, desk, box)
    setting = Setting.at(desk.scene, audition.spot)
    found = desk.pool.search(query)
    found.sort(key=lambda c: (c.tags.activity not in setting.activities, misfit(c, setting, [], None)))
    roles = [fitted(audition, candidate) for candidate in found]
    if wish.facing in _SIDEWAYS:
        return [replace(role, flip=role.candidate.tags.facing != wish.facing) for role in roles]
    return roles
