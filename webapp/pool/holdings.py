"""An owner's private people and imports."""

from typing import Any
from zipfile import ZipFile

from compositor.who.archive import SUFFIX
from webapp.accounts.holdings import Holdings, total_size
from webapp.accounts.models import Owner
from webapp.pool import archive, intake
from webapp.pool.models import Item


class People(Holdings):
    def stored_bytes(self, owner: Owner) -> int:
        waiting = Item.objects.filter(batch__owner=owner, done=False)
        return total_size(owner.segments.all()) + total_size(owner.sources.all()) + total_size(waiting)

    def transfer(self, guest: Owner, owner: Owner) -> None:
        for rows in (guest.segments, guest.sources, guest.imports):
            rows.update(owner=owner)
        guest.changes.update(curator=owner)

    def export(self, owner: Owner, files: ZipFile) -> dict[str, Any]:
        for segment in owner.segments.select_related("photo"):
            files.writestr(f"people/{segment.key}{SUFFIX}", archive.packed(segment))
        return {"imports": [intake.report(batch) for batch in owner.imports.all()]}

    def delete(self, owner: Owner) -> None:
        for batch in owner.imports.all():
            intake.discard(batch)
