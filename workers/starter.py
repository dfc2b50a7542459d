"""Loads the starter pool from its manifest into the database."""

import sys
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction
from tqdm import tqdm

from compositor.compose import SILHOUETTE_NOTE
from compositor.geometry import Array
from compositor.photo import read_srgb
from compositor.who.manifest import Entry, Manifest
from webapp.pool.database import store_cutout
from webapp.pool.models import Embedding, Segment
from workers.downloads import Downloads
from workers.services.shared import exclusively

_SILHOUETTE_GREY = 60
_OPEN_FIELD = 509403


def load_starter_pool() -> None:
    """Add whoever is missing, and give pixels to those who were only shapes. Quick when there is nothing to do."""
    manifest = Manifest(settings.STARTER_DIR)
    with exclusively("pool"):
        silhouette = dict(Segment.objects.values_list("key", "silhouette"))
        wanted = [entry for entry in manifest.entries if silhouette.get(entry.key, True)]
        downloads = _downloads()
        files = downloads.fetch({entry.path: entry.sha256 for entry in wanted})
        if files:
            print("Preparing the matting code (up to a minute, once)…", file=sys.stderr)
        if changes := [entry for entry in wanted if entry.path in files or entry.key not in silhouette]:
            for entry in tqdm(changes, "Loading the starter pool"):
                _store(entry, manifest.mattes(entry), files.get(entry.path))
        _add_embeddings(manifest)
    if missed := sum(entry.path not in files for entry in wanted):
        cause = next(iter(downloads.problems.values()))
        print(f"{missed} of {len(manifest.entries)} people have no photo ({cause}). {SILHOUETTE_NOTE}", file=sys.stderr)


def some_pool_photo() -> Path | None:
    """One with plenty of ground, unless the pool is not the packaged one."""
    entry = max(Manifest(settings.STARTER_DIR).entries, key=lambda entry: entry.photo_id == _OPEN_FIELD)
    return _downloads().fetch({entry.path: entry.sha256}).get(entry.path)


def _downloads() -> Downloads:
    return Downloads(settings.COCO_DIR, settings.PASSERBY_HOME / "downloads", settings.COCO_URL)


def _store(entry: Entry, mattes: dict[str, Array], photo: Path | None) -> None:
    if photo:
        from compositor.cutout.matting import cut_out

        pixels = entry.box.crop(read_srgb(photo))
        cutouts = {kind: cut_out(pixels, alpha) for kind, alpha in mattes.items()}
    else:
        cutouts = {kind: np.dstack([np.full_like(a, _SILHOUETTE_GREY)] * 3 + [a]) for kind, a in mattes.items()}
    Segment.objects.update_or_create(
        key=entry.key,
        defaults={
            "licence": entry.licence,
            "source": entry.source,
            "width": entry.box.width,
            "height": entry.box.height,
            "source_side": max(entry.photo_size),
            "tags": entry.tags.model_dump(),
            "cutouts": {kind: store_cutout(entry.key, rgba) for kind, rgba in cutouts.items()},
            "silhouette": photo is None,
        },
    )


@transaction.atomic
def _add_embeddings(manifest: Manifest) -> None:
    keys = [entry.key for entry in manifest.entries]
    for descriptor in manifest.descriptors:
        if lacking := Segment.objects.filter(key__in=keys).exclude(embeddings__descriptor=descriptor):
            vectors = manifest.embeddings(descriptor)
            Embedding.objects.bulk_create(
                Embedding(segment=s, descriptor=descriptor, vector=vectors[s.key]) for s in lacking
            )
