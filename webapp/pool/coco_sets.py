"""Turns COCO-format sets into arrivals for an import: from a folder, or from COCO's own host."""

import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings

from compositor.core.coco import CocoError, CocoPhoto, Instance, read_captions, read_set
from compositor.core.document import Credit
from compositor.core.licences import Licence
from compositor.people.screening import screen
from compositor.who.downloads import Downloads
from webapp.pool.intake import Arrival
from webapp.pool.models import Segment, Tombstone
from webapp.pool.starter import coco_downloads

_ANNOTATIONS = "annotations/annotations_trainval2017.zip"
_SPLIT = "train2017"
_PHOTOS_AT_A_TIME = 200


def screened(file: Path, folder: Path) -> Iterator[tuple[CocoPhoto, list[Instance], str]]:
    """Each photo that has people, with those who may enter the pool, or else the reason that none may."""
    photos = read_set(file, folder)
    captions = read_captions(file)
    has_keypoints = any(person.keypoints.any() for photo in photos for person in photo.people)
    return ((photo, *screen(photo, captions[photo.id], has_keypoints)) for photo in photos if photo.people)


def from_folder(file: Path, folder: Path, fallback: Credit) -> Iterator[Arrival]:
    for photo, people, reason in screened(file, folder):
        if not photo.path.resolve().is_relative_to(folder.resolve()) and not photo.path.is_symlink():
            reason = "Its file name leads out of the folder."
        yield _arrival(photo, photo.path, people, reason, fallback)


def from_host(wanted: int) -> Iterator[Arrival]:
    """The next people of `train2017` who pass, and whom the pool has never had."""
    known = {*Segment.objects.common().values_list("key", flat=True), *Tombstone.objects.values_list("key", flat=True)}
    passing = screened(_annotations(coco_downloads()), Path(_SPLIT))
    fresh = ((photo, new) for photo, people, _ in passing if (new := [p for p in people if photo.key(p) not in known]))
    while wanted > 0 and (batch := list(islice(fresh, min(wanted, _PHOTOS_AT_A_TIME)))):
        downloads = coco_downloads()
        files = downloads.fetch({photo.path.as_posix(): None for photo, _ in batch})
        if not files:
            raise CocoError(f"No photo could be fetched: {next(iter(downloads.problems.values()))}.")
        for photo, people in batch:
            file = files.get(photo.path.as_posix())
            if taken := people[:wanted]:
                if file:
                    wanted -= len(taken)
                reason = "" if file else f"It could not be fetched: {downloads.problems.get(photo.path.as_posix())}."
                yield _arrival(photo, file or photo.path, taken, reason, Credit(source="", licence=Licence.UNKNOWN))
            if file and file.parent == downloads.folder:
                file.unlink()


def _annotations(downloads: Downloads) -> Path:
    name = f"instances_{_SPLIT}.json"
    folders = [settings.COCO_DIR, downloads.folder] if settings.COCO_DIR else [downloads.folder]
    if found := next((file for folder in folders if (file := folder / "annotations" / name).exists()), None):
        return found
    if not (zipped := downloads.fetch({_ANNOTATIONS: None}).get(_ANNOTATIONS)):
        raise CocoError(f"Cannot fetch COCO's annotations: {downloads.problems[_ANNOTATIONS]}.")
    draft = downloads.folder / "draft"
    try:
        with ZipFile(zipped) as files:
            files.extractall(draft, [entry for entry in files.namelist() if entry.endswith(f"_{_SPLIT}.json")])
        (draft / "annotations").replace(downloads.folder / "annotations")
    except BadZipFile as error:
        raise CocoError(f"COCO's annotations arrived damaged: {error}. Try again.") from error
    finally:
        zipped.unlink()
        shutil.rmtree(draft, ignore_errors=True)
    return downloads.folder / "annotations" / name


def _arrival(photo: CocoPhoto, file: Path, people: list[Instance], reason: str, fallback: Credit) -> Arrival:
    licence = fallback.licence if photo.licence is Licence.UNKNOWN else photo.licence
    credit = fallback.but(source=photo.source or fallback.source, licence=licence)
    size = file.stat().st_size if not reason and file.is_file() else 0
    return Arrival(photo.path.name, size, file.read_bytes, reason, [_planned(photo, p) for p in people], credit)


def _planned(photo: CocoPhoto, person: Instance) -> dict[str, Any]:
    return {
        # Another set's ids are not COCO's, and would clash with them.
        "key": photo.key(person) if "cocodataset.org/" in photo.coco_url else None,
        "size": photo.size,
        "box": list(person.box),
        "keypoints": person.keypoints.tolist() if person.keypoints.any() else None,
        "segmentation": person.segmentation,
    }
