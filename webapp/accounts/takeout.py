"""All of an owner's data: to take away, or to delete."""

import json
from pathlib import PurePath
from shutil import copyfileobj
from typing import IO, Any
from zipfile import ZipFile

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction

from webapp.accounts.models import Owner
from webapp.pool import archive, intake


def write(owner: Owner, file: IO[bytes]) -> None:
    with ZipFile(file, "w") as files:

        def describe(name: str, content: Any) -> None:
            files.writestr(name, json.dumps(content, cls=DjangoJSONEncoder, indent=1))

        def copy(folder: str, stored: str | None, stem: str = "", ending: str = "") -> None:
            if stored:
                path = PurePath(stored)
                with (
                    default_storage.open(stored) as source,
                    files.open(f"{folder}/{stem or path.stem}{ending or path.suffix}", "w") as target,
                ):
                    copyfileobj(source, target)

        tokens = list(owner.token_set.values("name", "created"))
        imports = [intake.report(batch) for batch in owner.imports.all()]
        describe("account.json", {"name": str(owner), "created": owner.created, "tokens": tokens, "imports": imports})
        for picture in owner.compositions.all():
            folder, ending = f"pictures/{picture.id}", PurePath(picture.name).suffix
            revisions = list(picture.revisions.values("id", "background", "undo", "content"))
            facts = {"name": picture.name, "created": picture.created, "current": picture.current_id}
            describe(f"{folder}/documents.json", facts | {"revisions": revisions})
            for background in picture.backgrounds.all():
                copy(folder, background.upload.name, f"photo-{background.pk}", ending * ending[1:].isalnum())
            for revision in picture.revisions.prefetch_related("exports"):
                copy(folder, revision.preview.name, f"preview-{revision.pk}")
                for export in revision.exports.all():
                    copy(folder, export.file.name, f"export-{revision.pk}")
            for patch in picture.patches.all():
                copy(folder, patch.file.name)
        for segment in owner.segments.select_related("photo"):
            files.writestr(f"people/{segment.key}{archive.SUFFIX}", archive.packed(segment))


@transaction.atomic
def delete(owner: Owner) -> None:
    for batch in owner.imports.all():
        intake.discard(batch)
    for picture in owner.compositions.all():
        picture.remove()
    (owner.user or owner).delete()
