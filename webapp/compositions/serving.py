"""Hands stored work to its owner, and to nobody else."""

from uuid import UUID

from django.db.models.fields.files import FieldFile
from django.http import Http404
from django.shortcuts import get_object_or_404

from webapp.accounts.models import Owner
from webapp.compositions.models import Composition, Revision
from webapp.compositions.submitting import submit_once
from webapp.jobs.models import Job
from webapp.jobs.waiting import Pending


def owned(owner: Owner | None, id: UUID) -> Composition:
    """The composition, or 404 for anyone but its owner."""
    if owner is None:
        raise Http404
    return get_object_or_404(owner.compositions.select_related("current__background"), id=id)


def previewed(revision: Revision) -> FieldFile:
    """The revision's preview, open for reading. Raises `Pending` if it has to be drawn first."""
    if not revision.preview:
        raise Pending(submit_once(revision, Job.Kind.PREVIEW, {}))
    return revision.preview.open("rb")


def exported(revision: Revision, format: str, then: str = "") -> FieldFile:
    """The revision at full size, open for reading. Raises `Pending`, with `then`, if it has to be rendered first."""
    if export := revision.exports.filter(format=format).first():
        return export.file.open("rb")
    raise Pending(submit_once(revision, Job.Kind.EXPORT, {"format": format}), then)
