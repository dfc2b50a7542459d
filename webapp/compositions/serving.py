"""Hands stored work to its owner, and to nobody else."""

import io
import tempfile
from collections.abc import Callable
from typing import IO, Any
from uuid import UUID

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404

from webapp.accounts.models import Owner
from webapp.compositions import queue
from webapp.compositions.models import Composition, Job, Revision


def owned(owner: Owner | None, id: UUID) -> Composition:
    """The composition, or 404 for anyone but its owner."""
    if owner is None:
        raise Http404
    return get_object_or_404(owner.compositions.select_related("current__background"), id=id)


def private(file: IO[bytes], **options: Any) -> FileResponse:
    return FileResponse(file, headers={"Cache-Control": "private, no-cache"}, **options)


def served(content: bytes, kind: str) -> FileResponse:
    return private(io.BytesIO(content), content_type=kind)


def download(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    """A file that may be too large to hold in memory."""
    content = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write(content)
    content.seek(0)
    return private(content, as_attachment=True, filename=name)


def previewed(revision: Revision) -> FieldFile:
    """Open for reading. One that a purge deleted is drawn again."""
    if not revision.preview:
        queue.wait(queue.submit(revision.background, revision, Job.Kind.PREVIEW, {}))
        revision.refresh_from_db(fields=["preview"])
    return revision.preview.open("rb")


def exported(revision: Revision, format: str) -> FieldFile:
    """The revision at full size, open for reading. If it is not stored yet, wait for the export worker."""
    if not revision.exports.filter(format=format).exists():
        queue.wait(queue.submit(revision.background, revision, Job.Kind.EXPORT, {"format": format}))
    return get_object_or_404(revision.exports, format=format).file.open("rb")
