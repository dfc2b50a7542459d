from contextlib import suppress
from typing import Any

import numpy as np
from django.conf import settings
from django.db import migrations
from PIL import Image

from compositor.core.geometry import Box, Transform, size_of
from compositor.people.regions import Region, perceptual_hash

FIELDS = ("status", "licence", "author", "source", "cutouts")
TAGS = ("activity", "pose", "facing", "clothing", "light", "elevation", "foot")
DELETED_ACCOUNT = "a deleted account"


def values(fields: dict[str, Any]) -> dict[str, Any]:
    flat = {name: fields[name] for name in FIELDS if name in fields}
    if "tags" in fields:
        tags = {"foot": [0.5, 1]} | fields["tags"]
        flat |= {name: tags[name] for name in TAGS}
    return flat


def replay_history(apps: Any, _: Any) -> None:
    """Note what curators changed, and each version that a cut-out has had."""
    segments = apps.get_model("pool", "Segment").objects
    # The first release had no history, and could only retire people.
    segments.filter(owner=None, status="rejected", changes=None).update(curated={"status": "approved"})
    for segment in segments.filter(changes__isnull=False).distinct().iterator():
        changes = list(segment.changes.order_by("id"))
        for change in changes:
            after = values(change.after)
            for name, old in values(change.before).items():
                if old != after[name] and segment.curated.setdefault(name, old) == after[name]:
                    del segment.curated[name]
        if segment.status == "rejected":
            segment.curated.setdefault("status", "approved")
        cut = {"corners": segment.corners, "fingerprint": segment.fingerprint}
        for change in reversed(changes):
            if "cutouts" in change.before:
                cut = {name: change.before.get(name, value) for name, value in cut.items()}
                segment.earlier_cuts.insert(0, cut)
        segment.save(update_fields=["curated", "earlier_cuts"])


def hash_photos(apps: Any, _: Any) -> None:
    for source in apps.get_model("pool", "Source").objects.iterator():
        with suppress(FileNotFoundError), source.small.open("rb") as file:
            pixels = np.asarray(Image.open(file))
            to_small = Transform.between((source.width, source.height), size_of(pixels))
            for segment in source.segments.filter(corners__isnull=False):
                corners = segment.earlier_cuts[0]["corners"] if segment.earlier_cuts else segment.corners
                segment.region = Region.of(pixels, to_small.box(Box(*corners))).model_dump(mode="json")
                segment.photo_hash = perceptual_hash(pixels)
                segment.save(update_fields=["region", "photo_hash"])


def remove_deleted_names(apps: Any, _: Any) -> None:
    changes = apps.get_model("pool", "Change").objects
    changes.filter(curator=None).update(by=DELETED_ACCOUNT)
    users = apps.get_model(settings.AUTH_USER_MODEL).objects.values("username")
    for rows in (
        apps.get_model("pool", "Import").objects.filter(owner=None),
        apps.get_model("pool", "Tombstone").objects.all(),
    ):
        unknown = rows.exclude(by__in=["", "the command line"]).exclude(by__in=users)
        unknown.exclude(by__in=changes.values("by")).update(by=DELETED_ACCOUNT)


class Migration(migrations.Migration):
    dependencies = [("pool", "0005_versions_and_marks"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (replay_history, hash_photos, remove_deleted_names)
    ]
