"""Loads the starter pool from its manifest into the database, and brings earlier releases' rows up to date."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from tqdm import tqdm

from compositor.compose import SILHOUETTE_NOTE
from compositor.core.geometry import Array, Box
from compositor.core.photo import read_srgb
from compositor.people.appearance import fingerprint
from compositor.people.cut import Cut
from compositor.people.quality import quality
from compositor.people.regions import View
from compositor.who.archive import Marks
from compositor.who.downloads import Downloads
from compositor.who.manifest import VERSION_PREFIX, Entry, Manifest
from compositor.who.starter import StarterPhotos, cutouts_of
from webapp import locks
from webapp.pool.curation import change_by_import, update_uncurated
from webapp.pool.duplicates import Newcomer, is_purged
from webapp.pool.files import cut_of, photo_marks, read_cutout, source_for, stored_cut
from webapp.pool.models import Embedding, Segment, Tombstone
from webapp.pool.purge import purge_by_marks
from webapp.storage import new_files

FIRST = 60
"""How many people the site waits for on its first start."""
_AT_A_TIME = 100
"""How many people's photos are fetched before they are cut out."""
_OPEN_FIELD_PHOTO_ID = 509403
_log = logging.getLogger(__name__)


def load_starter_pool(limit: int | None = None, stop: threading.Event | None = None) -> None:
    """Add whoever is missing, give photos to those who lack them, and update those of another release.

    What a curator changed stays. It is quick if there is nothing to do. It takes only the manifest's first `limit`
    people, and ends early once `stop` is set.
    """
    manifest = Manifest(settings.STARTER_DIR)
    photos = StarterPhotos(coco_downloads())
    entries = manifest.entries[:limit]
    stop = stop or threading.Event()
    with locks.exclusively("pool"):
        for start in range(0, len(entries), _AT_A_TIME):
            if stop.is_set():
                return
            _load(entries[start : start + _AT_A_TIME], manifest, photos, stop)
        _withdraw(manifest)
    missed = Segment.objects.filter(key__in=[entry.key for entry in entries], silhouette=True).count()
    if missed and photos.problems:
        cause = photos.problems[0]
        print(f"{missed} of {len(entries)} people have no photo ({cause}). {SILHOUETTE_NOTE}", file=sys.stderr)


@contextmanager
def arriving(then: Callable[[], object]) -> Iterator[None]:
    """Load the starter pool in a thread while the block runs, and call `then` once it is whole.

    What is left at the block's end waits for the next start.
    """
    stop = threading.Event()

    def load() -> None:
        try:
            load_starter_pool(stop=stop)
            if not stop.is_set():
                then()
        except Exception:
            _log.exception("The starter pool was not loaded whole. The next start tries again.")
        finally:
            connection.close()

    thread = threading.Thread(target=load, name="starter pool")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _load(batch: list[Entry], manifest: Manifest, photos: StarterPhotos, stop: threading.Event) -> None:
    stones = Tombstone.objects.in_bulk(field_name="key")
    purged_photos = {stone.photo_sha256 for stone in stones.values()}
    entries = [entry for entry in batch if entry.key not in stones]
    rows = Segment.objects.defer("tags").in_bulk([entry.key for entry in entries], field_name="key")
    uncut = {entry.key for entry in entries if _needs_cutting(rows.get(entry.key), entry, manifest)}
    need_photo = [
        entry
        for entry in entries
        if entry.key in uncut or not (rows[entry.key].photo_id or entry.sha256 in purged_photos)
    ]
    unhashed = [entry for entry in batch if entry.key in stones and not stones[entry.key].region]

    files = photos.fetch(need_photo + unhashed, stop)
    for entry in unhashed:
        if entry.path in files:
            _complete_tombstone(entry, stones[entry.key], read_srgb(files[entry.path]))
    found = {entry.key: files[entry.path] for entry in need_photo if entry.path in files}
    changed = [
        entry
        for entry in entries
        if entry.key in found or entry.key not in rows or rows[entry.key].tags_version != manifest.version
    ]
    for entry in tqdm(changed, "Loading the starter pool", disable=not changed, leave=False):
        if stop.is_set():
            break
        _store(entry, manifest, read_srgb(found[entry.key]) if entry.key in found else None)
    for entry in need_photo + unhashed:
        if entry.sha256 in purged_photos:
            (photos.folder / Path(entry.path).name).unlink(missing_ok=True)
    _add_embeddings(manifest, [entry.key for entry in entries])


@transaction.atomic
def _withdraw(manifest: Manifest) -> None:
    """Reject an earlier release's people whom this one withdraws, unless a curator has worked on them."""
    released = Segment.objects.common().filter(key__in=manifest.withdrawn, tags_version__startswith=VERSION_PREFIX)
    for segment in released.filter(curated={}, changes=None).select_for_update(of=["self"]):
        change_by_import(segment, {"status": Segment.Status.REJECTED}, "a new release")


def some_pool_photo() -> Path | None:
    """A photo of the starter pool: one with plenty of ground, if it is the packaged pool."""
    entry = max(Manifest(settings.STARTER_DIR).entries, key=lambda entry: entry.photo_id == _OPEN_FIELD_PHOTO_ID)
    return StarterPhotos(coco_downloads()).fetch([entry]).get(entry.path)


def coco_downloads() -> Downloads:
    return Downloads(settings.COCO_DIR, settings.PASSERBY_HOME / "downloads", settings.COCO_URL)


def _needs_cutting(segment: Segment | None, entry: Entry, manifest: Manifest) -> bool:
    """Whether they lack a real cut-out with the manifest's mattes. A mask that a curator corrected is never redone."""
    if segment is None or segment.silhouette:
        return True
    if segment.tags_version == manifest.version or "cutouts" in segment.curated:
        return False
    if segment.corners and Box(*segment.corners) != entry.box:
        return True
    mattes = manifest.mattes(entry)
    return not all(np.array_equal(read_cutout(segment.cutouts[kind])[..., 3], mattes[kind]) for kind in mattes)


def _complete_tombstone(entry: Entry, stone: Tombstone, pixels: Array) -> None:
    """Add the hashes of their photo, for someone who was purged without them."""
    hashes = photo_marks(View.of(pixels), entry.box)
    marks = Marks(key=entry.key, photo_sha256=entry.sha256, corners=entry.box, fingerprint=None, **hashes)
    purge_by_marks(marks, stone.by)


def _store(entry: Entry, manifest: Manifest, pixels: Array | None) -> None:
    """Create or update one person's row. `pixels` is their photo, if it was fetched."""
    view = None if pixels is None else View.of(pixels)
    with new_files() as files, transaction.atomic():
        locks.lock(locks.PURGE, shared=True)
        locks.lock("people of None")
        known = Segment.objects.select_for_update().filter(key=entry.key).first()
        if known is None and is_purged(Newcomer(entry.key, entry.sha256, entry.box, view)):
            return
        segment = known or Segment(key=entry.key, tags=entry.tags.model_dump(mode="json"), silhouette=True)

        if _needs_cutting(segment, entry, manifest):
            if pixels is None and not segment.silhouette:
                return  # The earlier release's cut-out and tags stay, until the photo can be fetched.
            if known and known.tags_version != manifest.version:
                known.embeddings.filter(descriptor__in=manifest.descriptors).delete()
            cutouts = cutouts_of(entry, manifest, pixels)
            vars(segment).update(stored_cut(entry.key, Cut(entry.box, cutouts["soft"]), cutouts["knn"]))
            segment.silhouette = pixels is None

        segment.corners = segment.corners or list(entry.box)
        segment.photo_sha256 = entry.sha256
        if pixels is not None and view:
            vars(segment).update(photo_marks(view, entry.box))
            segment.photo = source_for(None, entry.sha256, pixels, view, files)
        cut = cut_of(segment)
        segment.fingerprint = fingerprint(cut.rgba)
        segment.quality, segment.flags = quality(cut, entry.tags.edge_width)

        box = Box(*segment.corners)
        tags = entry.tags if box == entry.box else entry.tags.moved(entry.box, box)
        released = {
            "licence": entry.licence.value,
            "source": entry.source,
            "source_side": max(entry.photo_size),
            "tags": tags.model_dump(mode="json"),
        }
        update_uncurated(segment, released, manifest.version)
        segment.save()


@transaction.atomic
def _add_embeddings(manifest: Manifest, keys: list[str]) -> None:
    for descriptor in manifest.descriptors:
        if lacking := Segment.objects.filter(key__in=keys).exclude(embeddings__descriptor=descriptor):
            vectors = manifest.embeddings(descriptor)
            rows = (Embedding(segment=s, descriptor=descriptor, vector=vectors[s.key]) for s in lacking)
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)
