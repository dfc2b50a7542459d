"""An owner's pictures."""

from pathlib import PurePath
from shutil import copyfileobj
from typing import Any
from zipfile import ZipFile

from django.core.files.storage import default_storage
from django.db.models import Q

from webapp.accounts.holdings import Holdings, total_size
from webapp.accounts.models import Owner
from webapp.accounts.takeout import write_json
from webapp.compositions.models import Composition, PictureJob


class Pictures(Holdings):
    def stored_bytes(self, owner: Owner) -> int:
        return total_size(owner.compositions.all())

    def waiting_jobs(self, owner: Owner | None, client: str) -> int:
        theirs = Q(client=client) if client else Q(composition__owner=owner)
        return PictureJob.objects.unfinished().filter(theirs).count()

    def transfer(self, guest: Owner, owner: Owner) -> None:
        guest.compositions.update(owner=owner)

    def export(self, owner: Owner, files: ZipFile) -> dict[str, Any]:
        for picture in owner.compositions.all():
            _export(picture, files)
        return {}

    def delete(self, owner: Owner) -> None:
        for picture in owner.compositions.all():
            picture.remove()


def _export(picture: Composition, files: ZipFile) -> None:
    folder = f"pictures/{picture.id}"

    def copy(stored: str | None, stem: str = "", ending: str = "") -> None:
        if stored:
            path = PurePath(stored)
            with (
                default_storage.open(stored) as source,
                files.open(f"{folder}/{stem or path.stem}{ending or path.suffix}", "w") as target,
            ):
                copyfileobj(source, target)

    revisions = list(picture.revisions.values("id", "background", "undo", "content"))
    facts = {"name": picture.name, "created": picture.created, "current": picture.current_id}
    write_json(files, f"{folder}/documents.json", facts | {"revisions": revisions})
    suffix = PurePath(picture.name).suffix
    for background in picture.backgrounds.all():
        copy(background.upload.name, f"photo-{background.pk}", suffix if suffix[1:].isalnum() else "")
    for revision in picture.revisions.prefetch_related("exports"):
        copy(revision.preview.name, f"preview-{revision.pk}")
        for export in revision.exports.all():
            copy(export.file.name, f"export-{revision.pk}")
    for patch in picture.patches.all():
        copy(patch.file.name)
