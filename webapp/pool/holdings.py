"""An owner's private people and imports, and their name in the pool's records."""

from typing import Any
from zipfile import ZipFile

from django.db.models import Q

from compositor.who.archive import SUFFIX
from webapp.accounts.holdings import Holdings, total_size
from webapp.accounts.models import Owner
from webapp.pool import archive, intake
from webapp.pool.files import read_stored
from webapp.pool.models import Change, Import, Item, Tombstone

DELETED_ACCOUNT = "a deleted account"


class People(Holdings):
    def stored_bytes(self, owner: Owner) -> int:
        waiting = Item.objects.filter(batch__owner=owner, done=False)
        return total_size(owner.segments.all()) + total_size(owner.sources.all()) + total_size(waiting)

    def transfer(self, guest: Owner, owner: Owner) -> None:
        for rows in (guest.segments, guest.sources):
            rows.update(owner=owner)
        guest.imports.update(owner=owner, by=str(owner))
        guest.changes.update(curator=owner, by=str(owner))

    def export(self, owner: Owner, files: ZipFile) -> dict[str, Any]:
        for segment in owner.segments.select_related("photo"):
            files.writestr(f"people/{segment.key}{SUFFIX}", archive.packed(segment))
            files.writestr(f"people/{segment.key}.png", read_stored(segment.cutouts["soft"]))
        return {"imports": [intake.report(batch) for batch in owner.imports.all()]}

    def delete(self, owner: Owner) -> None:
        for batch in owner.imports.all():
            intake.discard(batch)


def remove_name(instance: Owner, **_: Any) -> None:
    """A receiver for an owner's `pre_delete`, so that it also runs when an admin deletes their user."""
    names = {str(instance), *instance.changes.values_list("by", flat=True)}
    Change.objects.filter(Q(curator=instance) | Q(curator=None, by__in=names)).update(by=DELETED_ACCOUNT)
    Import.objects.filter(owner=None, by__in=names).update(by=DELETED_ACCOUNT)
    Tombstone.objects.filter(by__in=names).update(by=DELETED_ACCOUNT)
