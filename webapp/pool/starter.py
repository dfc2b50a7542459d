"""Loads the starter pool from its manifest into the database."""

import sys
from pathlib import Path

from django.conf import settings
from django.db import transaction
from tqdm import tqdm

from compositor.compose import SILHOUETTE_NOTE
from compositor.core.geometry import Array
from compositor.core.photo import read_srgb
from compositor.people.appearance import fingerprint
from compositor.people.cut import Cut
from compositor.people.quality import quality
from compositor.who.downloads import Downloads
from compositor.who.manifest import Entry, Manifest
from compositor.who.starter import cutouts_of
from webapp import locks
from webapp.locks import exclusively
from webapp.pool.files import cut_of, source_for, stored_cut
from webapp.pool.models import Embedding, Segment, Tombstone
from webapp.storage import new_files

_OPEN_FIELD = 509403


def load_starter_pool() -> None:
    """Add whoever is missing, and give photos to those who lack them. Curators' changes stay. Quick if all is there."""
    manifest = Manifest(settings.STARTER_DIR)
    with exclusively("pool"):
        purged = dict(Tombstone.objects.values_list("key", "photo_sha256"))
        entries = [entry for entry in manifest.entries if entry.key not in purged]
        known = Segment.objects.defer("tags").in_bulk([entry.key for entry in entries], field_name="key")
        shapes = {entry.key for entry in entries if entry.key not in known or known[entry.key].silhouette}
        wanted = [e for e in entries if e.key in shapes or not (known[e.key].photo_id or e.sha256 in purged.values())]
        downloads = _downloads()
        files = downloads.fetch({entry.path: entry.sha256 for entry in wanted})
        if any(entry.key in shapes and entry.path in files for entry in wanted):
            print("Preparing the matting code (up to a minute, once)…", file=sys.stderr)
        if changes := [e for e in wanted if e.path in files or e.key not in known or not known[e.key].photo_sha256]:
            for entry in tqdm(changes, "Loading the starter pool"):
                _store(entry, manifest, read_srgb(files[entry.path]) if entry.path in files else None)
        for path in (entry.path for entry in wanted if entry.sha256 in purged.values()):
            (downloads.folder / Path(path).name).unlink(missing_ok=True)
        _add_embeddings(manifest)
    if missed := sum(entry.key in shapes and entry.path not in files for entry in wanted):
        cause = next(iter(downloads.problems.values()))
        print(f"{missed} of {len(manifest.entries)} people have no photo ({cause}). {SILHOUETTE_NOTE}", file=sys.stderr)


def some_pool_photo() -> Path | None:
    """One with plenty of ground, unless the pool is not the packaged one."""
    entry = max(Manifest(settings.STARTER_DIR).entries, key=lambda entry: entry.photo_id == _OPEN_FIELD)
    return _downloads().fetch({entry.path: entry.sha256}).get(entry.path)


def _downloads() -> Downloads:
    return Downloads(settings.COCO_DIR, settings.PASSERBY_HOME / "downloads", settings.COCO_URL)


def _store(entry: Entry, manifest: Manifest, pixels: Array | None) -> None:
    with new_files() as files, transaction.atomic():
        locks.lock(locks.PURGE, shared=True)
        locks.lock("people of None")
        if Tombstone.objects.filter(key=entry.key).exists():
            return
        segment = Segment.objects.select_for_update().filter(key=entry.key).first() or Segment(
            key=entry.key,
            licence=entry.licence,
            source=entry.source,
            source_side=max(entry.photo_size),
            tags=entry.tags.model_dump(mode="json"),
            silhouette=True,
        )
        if segment.silhouette:
            cutouts = cutouts_of(entry, manifest, pixels)
            vars(segment).update(stored_cut(entry.key, Cut(entry.box, cutouts["soft"]), cutouts["knn"]))
            segment.silhouette = pixels is None
        cut = cut_of(segment)
        segment.quality, segment.flags = quality(cut, entry.tags.edge_width)
        segment.fingerprint, segment.corners = fingerprint(cut.rgba), segment.corners or list(entry.box)
        segment.photo_sha256 = entry.sha256
        segment.photo = None if pixels is None else source_for(None, entry.sha256, pixels, files)
        segment.save()


@transaction.atomic
def _add_embeddings(manifest: Manifest) -> None:
    keys = [entry.key for entry in manifest.entries]
    for descriptor in manifest.descriptors:
        if lacking := Segment.objects.filter(key__in=keys).exclude(embeddings__descriptor=descriptor):
            vectors = manifest.embeddings(descriptor)
            rows = (Embedding(segment=s, descriptor=descriptor, vector=vectors[s.key]) for s in lacking)
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)
