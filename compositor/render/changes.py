"""Which parts of a picture an edit may have changed, worked out without drawing anybody."""

from compositor.core.document import Document, Person
from compositor.core.geometry import Box, Size
from compositor.render.canvas import around
from compositor.render.layers import body_span
from compositor.render.reflection import reflection_span
from compositor.render.shadow import shadow_span
from compositor.render.stage import Stage

_NOT_DRAWN = {"brief", "retouch", "allowed", "forbidden", "areas", "notes"}


def reach(person: Person, stage: Stage) -> Box:
    """The whole pixels that a person, their shadow and their reflection may touch."""
    spans = body_span(person, stage), shadow_span(person, stage), reflection_span(person, stage)
    return around([span for span in spans if span]).snapped(stage.size)


def changed_windows(before: Document, after: Document, size: Size) -> list[Box]:
    """Windows outside which the two are drawn alike, at this size. They may overlap."""
    whole = [Box(0, 0, *size)]
    if any(value != getattr(before, name) for name, value in after if name not in {"people", *_NOT_DRAWN}):
        return whole
    earlier = {person.id: person for person in before.people}
    # A list compares by identity first, which spares most of a crowd.
    kept = [person.id for person in after.people if [person] == [earlier.get(person.id)]]
    same = set(kept)
    if kept != [person.id for person in before.people if person.id in same]:
        return whole
    moved = after.but(people=[person for person in (*before.people, *after.people) if person.id not in same])
    moved = moved.resized(size)
    stage = Stage.of(moved)
    return [window for person in moved.people if (window := reach(person, stage)).area]
