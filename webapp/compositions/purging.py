"""Takes a purged person out of every saved picture."""

import json
from typing import Any

from webapp.accounts.models import Notice
from webapp.compositions.caches import delete_previews
from webapp.compositions.models import Composition, Export, Revision

NOTE = "Someone was taken out of this picture, because their cut-out was deleted for good."


def take_out_of_pictures(key: str, **_: Any) -> None:
    naming = Revision.objects.filter(content__contains=json.dumps(key, ensure_ascii=False))
    revisions = [one for one in naming if any(person["segment"] == key for person in one.content["people"])]
    pictures = list(Composition.objects.filter(id__in={r.composition_id for r in revisions}).select_for_update())
    Export.objects.filter(revision__in=revisions).delete()
    delete_previews(revisions)
    for revision in revisions:
        people = [person for person in revision.content["people"] if person["segment"] != key]
        notes = list(dict.fromkeys([*revision.content["notes"], NOTE]))
        Revision.objects.filter(id=revision.pk).update(content=revision.content | {"people": people, "notes": notes})
    Notice.objects.bulk_create(
        Notice(owner_id=picture.owner_id, text=f"{picture.name}: {NOTE}") for picture in pictures
    )
