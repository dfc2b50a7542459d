"""Deletes stored previews and exports. Both are rendered again when they are asked for."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from webapp.compositions.models import Composition, Export, Revision
from webapp.storage import delete_later

KEPT_PREVIEWS = 12
"""For each composition: enough for a top 8 and a few steps of undo."""
EXPORT_LIFETIME = timedelta(hours=1)
"""Exports count against nobody's quota, so this is what bounds their storage."""


def delete_previews(revisions: Iterable[Revision]) -> None:
    """Also gives their bytes back to the owner's quota."""
    for revision in revisions:
        if revision.preview:
            with suppress(FileNotFoundError):
                revision.composition.grow(-revision.preview.size)
            delete_later(revision.preview.name)
            Revision.objects.filter(id=revision.pk).update(preview="")


def delete_old_previews(composition: Composition) -> None:
    delete_previews(composition.revisions.exclude(preview="").defer("content").order_by("-id")[KEPT_PREVIEWS:])


def delete_old_exports() -> None:
    Export.objects.filter(created__lt=timezone.now() - EXPORT_LIFETIME).delete()
