"""Removes a person for good: the one change that reaches into saved pictures."""

import hashlib

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from webapp import locks
from webapp.accounts.models import Notice
from webapp.compositions.models import Composition, Export, Revision
from webapp.pool.models import Item, Segment, Source, Tombstone
from webapp.storage import delete_later

NOTE = "Someone was taken out of this picture, because their cut-out was deleted for good."

purged = Signal()
"""Sent with the segment's `key` and `photo_sha256`, inside the purge's transaction."""


@transaction.atomic
def purge(segment: Segment, by: str) -> None:
    """For the common pool, also bars every import of them. An owner may add a private person again."""
    locks.lock(locks.PURGE)
    if not Segment.objects.filter(id=segment.pk).exists():
        return
    marks = {name: getattr(segment, name) for name in ("photo_sha256", "corners", "fingerprint")} | {"by": by}
    Tombstone.objects.update_or_create(key=segment.key, defaults={} if segment.owner_id else marks)
    _take_out_of_pictures(segment.key)
    purged.send(Segment, key=segment.key, photo_sha256="" if segment.owner_id else segment.photo_sha256)
    if segment.photo_sha256:
        Source.objects.filter(owner=segment.owner_id, sha256=segment.photo_sha256).delete()
        for item in Item.objects.filter(batch__owner=segment.owner_id, sha256=segment.photo_sha256, done=False):
            delete_later(item.file.name)
            Item.objects.filter(id=item.pk).update(file="", done=True, skipped=["Someone in this photo was purged."])
        transaction.on_commit(lambda: _delete_download(segment.photo_sha256))
    segment.delete()


def _take_out_of_pictures(key: str) -> None:
    showing = Revision.objects.filter(content__people__contains=[{"segment": key}])
    revisions = list(showing)
    pictures = list(Composition.objects.filter(id__in={r.composition_id for r in revisions}).select_for_update())
    Export.objects.filter(revision__in=revisions).delete()
    for revision in revisions:
        delete_later(revision.preview.name)
        people = [person for person in revision.content["people"] if person["segment"] != key]
        notes = list(dict.fromkeys([*revision.content["notes"], NOTE]))
        showing.filter(id=revision.pk).update(content=revision.content | {"people": people, "notes": notes}, preview="")
    Notice.objects.bulk_create(
        Notice(owner_id=picture.owner_id, text=f"{picture.name}: {NOTE}") for picture in pictures
    )


def _delete_download(sha256: str) -> None:
    for file in (settings.PASSERBY_HOME / "downloads").glob("*.jpg"):
        if hashlib.sha256(file.read_bytes()).hexdigest() == sha256:
            file.unlink(missing_ok=True)
