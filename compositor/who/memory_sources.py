"""Fills a `MemoryPool` from the starter manifest or from a pool archive. Cut-outs are made when first asked for."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from cachetools import LRUCache, cached

from compositor.core import zips
from compositor.core.document import Credit
from compositor.core.geometry import Array, size_of
from compositor.core.photo import PhotoError, read_srgb
from compositor.people.regions import perceptual_hash
from compositor.people.thumbnails import SMALL, thumbnail
from compositor.who import archive
from compositor.who.downloads import Downloads
from compositor.who.manifest import MATTES, Entry, Manifest
from compositor.who.memory import Member, MemoryPool
from compositor.who.pool import Candidate
from compositor.who.starter import StarterPhotos, cutouts_of

_KEPT_BYTES = 400_000_000


class ArchiveError(Exception):
    """The file is no usable pool archive. The message is for the user."""


def starter_pool(manifest: Manifest, downloads: Downloads) -> MemoryPool:
    """Fetches every photo, since whoever lacks one is a silhouette and is cast last."""
    entries = {entry.key: entry for entry in manifest.entries}
    photos = StarterPhotos(downloads).fetch(manifest.entries)

    def member(entry: Entry) -> Member:
        candidate = Candidate(
            segment=entry.key,
            cutouts=_names(entry.key, *MATTES),
            credit=Credit(source=entry.source, licence=entry.licence),
            size=(int(entry.box.width), int(entry.box.height)),
            tags=entry.tags,
            silhouette=entry.path not in photos,
            distance=0,
        )
        return Member(candidate, max(entry.photo_size), entry.sha256, partial(photo_hash, entry))

    def photo_hash(entry: Entry) -> str | None:
        return perceptual_hash(read_srgb(photos[entry.path])) if entry.path in photos else None

    def cutout(key: str, kind: str) -> Array:
        entry = entries[key]
        pixels = read_srgb(photos[entry.path]) if entry.path in photos else None
        return cutouts_of(entry, manifest, pixels, [kind])[kind]

    def embeddings(descriptor: str) -> dict[str, Array]:
        return manifest.embeddings(descriptor) if descriptor in manifest.descriptors else {}

    return MemoryPool([member(entry) for entry in manifest.entries], cache(embeddings), _by_name(cutout))


def archive_pool(path: Path) -> MemoryPool:
    """The approved people of an archive. Their pixels stay in the file, and are read again when they are cast."""
    members = []
    entry_names = {}
    vectors: dict[str, dict[str, Array]] = defaultdict(dict)
    with _opened(path) as zipped:
        names = [name for name in zipped.namelist() if name.endswith(archive.SUFFIX)]
        for name in names:
            person = _unpack(zipped, name)
            key = person.record.marks.key
            details = person.record.details
            if details is None or details.status != archive.Status.APPROVED:
                continue
            candidate = Candidate(
                segment=key,
                cutouts=_names(key, *MATTES),
                credit=Credit(**details.credit.model_dump()),
                size=size_of(person.mattes["soft"]),
                tags=details.tags,
                silhouette=details.silhouette,
                distance=0,
            )
            if max(candidate.size) > SMALL:
                candidate.cutouts.update(_names(key, "small"))
            marks = person.record.marks
            photo_hash = partial(getattr, marks, "photo_hash")
            members.append(Member(candidate, details.source_side, marks.photo_sha256, photo_hash))
            entry_names[key] = name
            for descriptor, vector in details.embeddings.items():
                vectors[descriptor][key] = np.array(vector, np.float16)
    if not members:
        raise ArchiveError(f"{path} holds no approved people. `passerby pool export` writes a pool archive.")

    def cutout(key: str, kind: str) -> Array:
        with _opened(path) as zipped:
            mattes = _unpack(zipped, entry_names[key]).mattes
        return thumbnail(mattes["soft"], SMALL) if kind == "small" else mattes.get(kind, mattes["soft"])

    return MemoryPool(members, vectors.__getitem__, _by_name(cutout))


def _names(key: str, *kinds: str) -> dict[str, str]:
    return {kind: f"{key}/{kind}" for kind in kinds}


def _by_name(make: Callable[[str, str], Array]) -> Callable[[str], Array]:
    """Turns a function from a key and a kind to a cut-out into one from a name, as `_names` gives, that remembers."""

    @cached(LRUCache(_KEPT_BYTES, getsizeof=lambda rgba: rgba.nbytes), lock=threading.Lock())
    def cutout(name: str) -> Array:
        key, _, kind = name.rpartition("/")
        return make(key, kind)

    return cutout


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as zipped:
            yield zipped
    except zips.DAMAGE as error:
        raise ArchiveError(f"{path} cannot be read as a pool archive: {error}") from error


def _unpack(zipped: ZipFile, name: str) -> archive.Unpacked:
    try:
        with zipped.open(name) as file:
            return archive.unpack(file)
    except PhotoError as error:
        raise ArchiveError(f"{name} in {zipped.filename}: {error}") from error
