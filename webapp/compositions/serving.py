"""Hands stored work to its owner, and to nobody else."""

from uuid import UUID

from django.db.models.fields.files import FieldFile
from django.http import Http404
from django.shortcuts import get_object_or_404

from webapp.accounts.models import Owner
from webapp.compositions.models import Composition, Revision
from webapp.compositions.submitting import submit
from webapp.jobs import queue
from webapp.jobs.models import Job


def owned(owner: Owner | None, id: UUID) -> Composition:
    """The composition, or 404 for anyone but its owner."""
    if owner is None:
        raise Http404
    return get_object_or_404(owner.compositions.select_related("current__background"), id=id)


def previewed(revision: Revision) -> FieldFile:
    """Open for reading. One that a purge deleted is drawn again."""
    if not revision.preview:
        queue.wait(submit(revision.background, revision, Job.Kind.PREVIEW, {}))
        revision.refresh_from_db(fields=["preview"])
    return revision.preview.open("rb")


def exported(revision: Revision, format: str) -> FieldFile:
    """The revision at full size, open for reading. If it is not stored yet, wait for the export worker."""
    if not revision.exports.filter(format=format).exists():
        queue.wait(submit(revision.background, revision, Job.Kind.EXPORT, {"format": format}))
    return get_object_or_404(revision.exports, format=format).file.open("rb")
