"""Removes a person for good: the one change that reaches into saved pictures."""

import hashlib
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from compositor.core.document import Document
from compositor.core.geometry import Transform
from compositor.people.regions import Region
from compositor.who.archive import Marks
from webapp import locks
from webapp.pool.duplicates import from_similar_photo
from webapp.pool.files import pixels_of
from webapp.pool.models import Item, Marked, Segment, Source, Tombstone
from webapp.storage import delete_later

_SAME_PERSON_IOU = 0.75
"""By eye. It is stricter than an import's test for duplicates, since a purge cannot be undone."""

purged = Signal()
"""Sent with the segment's `key` and `photo_sha256`, inside the purge's transaction."""


class PurgedError(Exception):
    """Someone in the picture was purged while it was being made, so it must be made again."""


def refuse_purged(documents: list[Document]) -> None:
    if Tombstone.objects.filter(key__in={p.segment for document in documents for p in document.people}).exists():
        raise PurgedError


@transaction.atomic
def purge(segment: Segment, by: str) -> None:
    """For the common pool, also bars every import of them. An owner may add a private person again."""
    locks.lock(locks.PURGE)
    if latest := Segment.objects.filter(id=segment.pk).first():
        _delete(latest, by)
        _purge_copies(latest, latest.owner_id, by)


@transaction.atomic
def purge_by_marks(marks: Marks, by: str) -> list[str]:
    """Purge and bar someone who was purged from another pool. Returns the keys that this pool had them under."""
    locks.lock(locks.PURGE)
    if Segment.objects.filter(key=marks.key, owner__isnull=False).exists():
        return []
    keys = []
    if segment := Segment.objects.filter(key=marks.key).first():
        purge(segment, by)
        keys.append(marks.key)
    fields: dict[str, Any] = marks.model_dump(mode="json")
    stone, created = Tombstone.objects.get_or_create(key=marks.key, defaults=fields | {"by": by})
    other = Tombstone(**fields)
    if not created and stone.by and stone.photo_sha256 == other.photo_sha256:
        stone.earlier_cuts += [cut for cut in other.cuts if cut not in stone.cuts]
        stone.photo_hash = stone.photo_hash or other.photo_hash
        stone.region = stone.region or other.region
        stone.save()
    return keys + _purge_copies(other, None, by)


def delete_photo(owner_id: int | None, sha256: str) -> None:
    """Delete the stored photo with this checksum. Those who were cut from it stay."""
    Source.objects.filter(owner=owner_id, sha256=sha256).delete()
    transaction.on_commit(lambda: _delete_download(sha256))


def _delete(segment: Segment, by: str) -> None:
    if segment.owner_id:
        Tombstone.objects.get_or_create(key=segment.key)
    else:
        marks = {name: getattr(segment, name) for name in Marks.model_fields}
        Tombstone.objects.update_or_create(key=segment.key, defaults=marks | {"by": by})
    purged.send(Segment, key=segment.key, photo_sha256="" if segment.owner_id else segment.photo_sha256)
    segment.delete()


def _purge_copies(person: Marked, owner_id: int | None, by: str) -> list[str]:
    """Delete each stored copy of a person's photo, and whoever was cut from their place in one. Returns those keys."""
    segments = Segment.objects.filter(owner=owner_id)
    places = {person.photo_sha256: person.boxes} if person.photo_sha256 else {}
    if person.photo_hash and person.region:
        similar = from_similar_photo(segments, person.photo_hash).values("photo")
        for source in Source.objects.filter(id__in=similar).exclude(sha256=person.photo_sha256):
            if box := Region(**person.region).find(pixels_of(source.small), same_colour=True):
                places[source.sha256] = [Transform.between((1, 1), (source.width, source.height)).box(box)]

    keys = []
    for sha256, boxes in places.items():
        for segment in segments.filter(photo_sha256=sha256):
            if any(own.iou(box) > _SAME_PERSON_IOU for own in segment.boxes for box in boxes):
                keys.append(segment.key)
                _delete(segment, by)
        delete_photo(owner_id, sha256)
        for item in Item.objects.filter(batch__owner=owner_id, sha256=sha256, done=False):
            delete_later(item.file.name)
            Item.objects.filter(id=item.pk).update(file="", done=True, skipped=["Someone in this photo was purged."])
    return keys


def _delete_download(sha256: str) -> None:
    for file in (settings.PASSERBY_HOME / "downloads").glob("*.jpg"):
        if hashlib.sha256(file.read_bytes()).hexdigest() == sha256:
            file.unlink(missing_ok=True)
    # The library keeps the cut-outs that it has made.
    for file in (settings.PASSERBY_HOME / "cache" / "cutouts").glob(f"{sha256}-*"):
        file.unlink(missing_ok=True)
