"""Writes the database's people in the format of `compositor.who.archive`."""

from typing import IO
from zipfile import ZipFile

from django.core.files.storage import default_storage

from compositor.core.credits import CheckedCredit
from compositor.who.archive import SUFFIX, Details, Marks, Record, pack
from webapp.pool.models import Segment, Tombstone


def write(file: IO[bytes]) -> int:
    """The common pool, and its tombstones. Returns how many people that is."""
    segments = Segment.objects.common().filter(silhouette=False).select_related("photo").order_by("id")
    with ZipFile(file, "w") as archive:
        for stone in Tombstone.objects.exclude(by=""):
            archive.writestr(f"purged/{stone.key}{SUFFIX}", pack(Record(marks=_marks(stone), details=None), {}))
        tombstones = len(archive.filelist)
        for segment in segments.prefetch_related("embeddings").iterator(200):
            archive.writestr(f"people/{segment.key}{SUFFIX}", packed(segment))
        return len(archive.filelist) - tombstones


def packed(segment: Segment) -> bytes:
    details = Details(
        **{name: getattr(segment, name) for name in ("status", "source_side", "tags", "quality", "flags")},
        credit=CheckedCredit(**segment.credit.model_dump()),
        embeddings={row.descriptor: row.vector for row in segment.embeddings.all()},
    )
    files = {f"{kind}.png": segment.cutouts[kind] for kind in ("soft", "knn")}
    if files["knn.png"] == files["soft.png"]:
        del files["knn.png"]
    if segment.photo:
        files["photo.jpg"] = segment.photo.file.name
    return pack(Record(marks=_marks(segment), details=details), {name: _read(stored) for name, stored in files.items()})


def _marks(row: Segment | Tombstone) -> Marks:
    return Marks(**{name: getattr(row, name) for name in Marks.model_fields})


def _read(stored: str) -> bytes:
    with default_storage.open(stored) as file:
        return file.read()
