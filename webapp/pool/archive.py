"""Writes the database's people in the format of `compositor.who.archive`."""

from typing import IO
from zipfile import ZipFile

from django.db.models import Q

from compositor.core.credits import CheckedCredit
from compositor.who.archive import SUFFIX, Details, Marks, Record, pack
from webapp.pool.files import read_stored
from webapp.pool.models import Marked, Segment, Tombstone

_COPIED = ("status", "source_side", "tags", "tags_version", "quality", "flags", "silhouette")


def write(file: IO[bytes]) -> int:
    """Write the common pool and its tombstones as a ZIP. Returns the number of people, not counting tombstones."""
    segments = Segment.objects.common().filter(Q(silhouette=False) | ~Q(curated={})).order_by("id")
    count = 0
    with ZipFile(file, "w") as archive:
        for stone in Tombstone.objects.exclude(by=""):
            archive.writestr(f"purged/{stone.key}{SUFFIX}", pack(Record(marks=_marks(stone), details=None), {}))
        for segment in segments.select_related("photo").prefetch_related("embeddings").iterator(200):
            archive.writestr(f"people/{segment.key}{SUFFIX}", packed(segment))
            count += 1
    return count


def packed(segment: Segment) -> bytes:
    """The bytes of one `.person`."""
    details = Details(
        **{name: getattr(segment, name) for name in _COPIED},
        credit=CheckedCredit(**segment.credit.model_dump()),
        curated=sorted(segment.curated),
        embeddings={row.descriptor: row.vector for row in segment.embeddings.all()},
    )
    names = {"soft.png": segment.cutouts["soft"]}
    if segment.cutouts["knn"] != segment.cutouts["soft"]:
        names["knn.png"] = segment.cutouts["knn"]
    if segment.photo:
        names["photo.jpg"] = segment.photo.file.name
    files = {name: read_stored(stored) for name, stored in names.items()}
    return pack(Record(marks=_marks(segment), details=details), files)


def _marks(row: Marked) -> Marks:
    return Marks(**{name: getattr(row, name) for name in Marks.model_fields})
