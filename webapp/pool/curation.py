"""Changes to segments: each is recorded, and can be undone."""

import uuid
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from webapp.accounts.models import Owner
from webapp.errors import RefusalError
from webapp.pool.models import Change, Segment


@transaction.atomic
def change(curator: Owner, segments: QuerySet[Segment], fields: Callable[[Segment], dict[str, Any]]) -> list[Segment]:
    """Set some fields of each segment, as one step of undo."""
    group, locked = uuid.uuid4(), list(segments.order_by("id").select_for_update())
    for segment in locked:
        _record(curator, segment, fields(segment), group)
    return locked


@transaction.atomic
def undo(curator: Owner, key: str | None = None) -> list[Segment]:
    """Take back the curator's latest step, of any segments or of one. What others have changed since stays."""
    mine = curator.changes.filter(undoable=True, segment__in=Segment.objects.curated_by(curator))
    mine = mine.filter(segment__key=key) if key else mine
    if not (latest := mine.first()):
        raise RefusalError("There is nothing to undo.")
    step, group = {row.segment_id: row for row in mine.filter(group=latest.group)}, uuid.uuid4()
    Change.objects.filter(id__in=[row.pk for row in step.values()]).update(undoable=False)
    segments = list(Segment.objects.filter(id__in=step).order_by("id").select_for_update())
    for segment in segments:
        done = step[segment.pk]
        if all(getattr(segment, name) == value for name, value in done.after.items()):
            _record(curator, segment, done.before, group, undoing=True)
    return segments


def _record(curator: Owner, segment: Segment, fields: dict[str, Any], group: uuid.UUID, undoing: bool = False) -> None:
    if after := {name: value for name, value in fields.items() if getattr(segment, name) != value}:
        before = {name: getattr(segment, name) for name in after}
        vars(segment).update(after)
        segment.save(update_fields=after)
        after |= {"undo": True} if undoing else {}
        segment.changes.create(
            curator=curator, by=str(curator), group=group, before=before, after=after, undoable=not undoing
        )
