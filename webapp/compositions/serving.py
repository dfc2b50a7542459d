"""Hands stored work to its owner, and to nobody else."""

from collections.abc import Callable
from uuid import UUID

from django.db import transaction
from django.db.models.fields.files import FieldFile
from django.http import Http404
from django.shortcuts import get_object_or_404

from webapp.accounts.models import Owner
from webapp.compositions.models import Composition, Revision
from webapp.compositions.submitting import submit_once
from webapp.jobs.models import Job
from webapp.jobs.waiting import Pending


def owned(owner: Owner | None, id: UUID) -> Composition:
    """The composition, or 404 for anyone but its owner. Its document, which a crowd makes long, is read on demand."""
    if owner is None:
        raise Http404
    rows = owner.compositions.select_related("current__background").defer("current__content")
    composition = get_object_or_404(rows, id=id)
    if current := composition.current:
        current.composition = current.background.composition = composition
    return composition


def previewed(revision: Revision) -> FieldFile:
    """The revision's preview, open for reading. Raises `Pending` if it has to be drawn first."""
    if revision.preview:
        return revision.preview.open("rb")

    def stored() -> FieldFile | None:
        drawn = Revision.objects.filter(pk=revision.pk).first()
        return drawn.preview if drawn else None

    return _open_or_queue(stored, revision, Job.Kind.PREVIEW, {})


def exported(revision: Revision, format: str, then: str = "") -> FieldFile:
    """The revision at full size, open for reading. Raises `Pending`, with `then`, if it has to be rendered first."""

    def stored() -> FieldFile | None:
        export = revision.exports.filter(format=format).first()
        return export.file if export else None

    return _open_or_queue(stored, revision, Job.Kind.EXPORT, {"format": format}, then)


def _open_or_queue(
    stored: Callable[[], FieldFile | None], base: Revision, kind: Job.Kind, arguments: dict[str, str], then: str = ""
) -> FieldFile:
    """The file that `stored` finds, open for reading. If it finds none, raises `Pending` for the job that makes it."""
    if file := stored():
        return file.open("rb")
    with transaction.atomic():
        job = submit_once(base, kind, arguments)
        # An identical job may have ended since the first look, and then the new one is not needed.
        if file := stored():
            transaction.set_rollback(True)
            return file.open("rb")
    raise Pending(job, then)
