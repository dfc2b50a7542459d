"""Removes a person for good: the one change that reaches into saved pictures."""

import hashlib

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from compositor.core.document import Document
from webapp import locks
from webapp.pool.models import Item, Segment, Source, Tombstone
from webapp.storage import delete_later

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
    if not Segment.objects.filter(id=segment.pk).exists():
        return
    marks = {name: getattr(segment, name) for name in ("photo_sha256", "corners", "fingerprint")} | {"by": by}
    Tombstone.objects.update_or_create(key=segment.key, defaults={} if segment.owner_id else marks)
    purged.send(Segment, key=segment.key, photo_sha256="" if segment.owner_id else segment.photo_sha256)
    if segment.photo_sha256:
        Source.objects.filter(owner=segment.owner_id, sha256=segment.photo_sha256).delete()
        for item in Item.objects.filter(batch__owner=segment.owner_id, sha256=segment.photo_sha256, done=False):
            delete_later(item.file.name)
            Item.objects.filter(id=item.pk).update(file="", done=True, skipped=["Someone in this photo was purged."])
        transaction.on_commit(lambda: _delete_download(segment.photo_sha256))
    segment.delete()


def _delete_download(sha256: str) -> None:
    for file in (settings.PASSERBY_HOME / "downloads").glob("*.jpg"):
        if hashlib.sha256(file.read_bytes()).hexdigest() == sha256:
            file.unlink(missing_ok=True)
