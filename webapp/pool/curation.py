"""Curators' changes to segments. Each is recorded in the history, can be undone, and outlasts a new release."""

import uuid
from collections.abc import Callable, Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from compositor.who.archive import CURATED_FIELDS, CURATED_TAGS
from webapp.accounts.models import Owner
from webapp.errors import RefusalError
from webapp.pool.models import Change, Segment, flat_values

CURATED = (*CURATED_FIELDS, *CURATED_TAGS)


@transaction.atomic
def change(curator: Owner, segments: QuerySet[Segment], fields: Callable[[Segment], dict[str, Any]]) -> list[Segment]:
    """Set the fields that `fields` returns for each segment, as one step of undo."""
    group = uuid.uuid4()
    locked = list(segments.order_by("id").select_for_update())
    for segment in locked:
        _record(segment, fields(segment), group, str(curator), curator)
    return locked


def change_by_import(segment: Segment, fields: dict[str, Any], by: str) -> None:
    """Set a locked segment's fields as an archive's or the automatic curator chose: in the history, without undo."""
    _record(segment, fields, uuid.uuid4(), by, None)


@transaction.atomic
def undo(curator: Owner, keys: Collection[str] | None = None) -> list[Segment]:
    """Take back the curator's latest step, on any segments or on these alone. What others have changed since stays."""
    own = curator.changes.filter(undoable=True, segment__in=Segment.objects.curated_by(curator))
    if keys is not None:
        own = own.filter(segment__key__in=keys)
    if not (latest := own.first()):
        raise RefusalError("There is nothing to undo.")
    step = {row.segment_id: row for row in own.filter(group=latest.group)}
    Change.objects.filter(id__in=[row.pk for row in step.values()]).update(undoable=False)
    group = uuid.uuid4()
    segments = list(Segment.objects.filter(id__in=step).order_by("id").select_for_update())
    for segment in segments:
        _record(segment, _reversal(segment, step[segment.pk]), group, str(curator), curator, undoing=True)
    return segments


def update_uncurated(segment: Segment, fields: dict[str, Any], version: str) -> None:
    """Give a locked segment the fields that a new version made, except those that a curator changed. Does not save."""
    current = curated_values(segment)
    kept = {name: current[name] for name in segment.curated}
    # From here on, a curator who sets one of these back to the new version's value lets it follow releases again.
    segment.curated |= {name: value for name, value in flat_values(fields).items() if name in kept}
    for name, value in fields.items():
        if name not in kept:
            setattr(segment, name, value)
    segment.tags = segment.tags | {name: value for name, value in kept.items() if name in CURATED_TAGS}
    segment.tags_version = version


def curated_values(segment: Segment) -> dict[str, Any]:
    """The present value of each field and tag that a curator can change."""
    values = flat_values({name: getattr(segment, name) for name in (*CURATED_FIELDS, "tags")})
    return {name: values[name] for name in CURATED}


def _reversal(segment: Segment, done: Change) -> dict[str, Any]:
    """The fields that take a change back, tag by tag. Empty if somebody has changed the same thing since."""
    differences = done.differences
    current = curated_values(segment)
    if any(current[name] != new for name, (_, new) in differences.items() if name in CURATED):
        return {}
    # Every version of a cut-out stays stored for the pictures that pin it, so its size still counts.
    fields = {name: value for name, value in done.before.items() if name != "size"}
    if "tags" in fields:
        old_tags = flat_values({"tags": fields["tags"]})
        fields["tags"] = segment.tags | {name: value for name, value in old_tags.items() if name in differences}
    return fields


def _record(
    segment: Segment, fields: dict[str, Any], group: uuid.UUID, by: str, curator: Owner | None, undoing: bool = False
) -> None:
    after = {name: value for name, value in fields.items() if getattr(segment, name) != value}
    if not after:
        return
    before = {name: getattr(segment, name) for name in after}
    row = Change(segment=segment, curator=curator, by=by, group=group, before=before, after=dict(after))
    for name, (old, new) in row.differences.items():
        if name in CURATED and segment.curated.setdefault(name, old) == new:
            del segment.curated[name]
    cut = {"corners": segment.corners, "fingerprint": segment.fingerprint}
    if "cutouts" in after and cut not in segment.earlier_cuts:
        segment.earlier_cuts.append(cut)
    vars(segment).update(after)
    segment.save(update_fields=[*after, "curated", "earlier_cuts", "changed"])
    if undoing:
        row.after["undo"] = True
    row.undoable = curator is not None and not undoing
    row.save()
