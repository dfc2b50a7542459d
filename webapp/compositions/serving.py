"""Hands stored work to its owner, and to nobody else."""

from pathlib import PurePath
from uuid import UUID

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404

from webapp.accounts.models import Owner
from webapp.compositions.models import Composition, Revision


def owned(owner: Owner | None, id: UUID) -> Composition:
    """The composition, or 404 for anyone but its owner."""
    if owner is None:
        raise Http404
    return get_object_or_404(owner.compositions.select_related("current"), id=id)


def picture(file: FieldFile) -> FileResponse:
    if not file:
        raise Http404
    return FileResponse(file.open("rb"), headers={"Cache-Control": "private, no-cache"})


def attachment(revision: Revision, format: str) -> FileResponse:
    name = f"{PurePath(revision.composition.name).stem}-passerby.{format}"
    file = getattr(revision, format).open("rb")
    return FileResponse(file, as_attachment=True, filename=name, headers={"Cache-Control": "private, no-cache"})
