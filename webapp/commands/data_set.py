"""The one COCO file for all the pictures in an output folder, which each batch adds to."""

import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import CommandError

from compositor import export
from compositor.core.files import write_whole
from compositor.export import coco
from compositor.export.tags import COMPOSITE

NAME = "annotations.coco.json"


def read(folder: Path) -> dict[str, bytes]:
    """The folder's data set as one for each picture, by its file's name. Refuses a file that we did not write."""
    path = folder / NAME
    if not path.exists():
        return {}
    try:
        data = json.loads(path.read_bytes())
        if data["info"]["digital_source_type"] != COMPOSITE:
            raise ValueError
        annotations = defaultdict(list)
        for annotation in data["annotations"]:
            annotations[annotation["image_id"]].append(annotation)
        return {
            image["file_name"]: json.dumps({"images": [image], "annotations": annotations[image["id"]]}).encode()
            for image in data["images"]
        }
    except (ValueError, KeyError, TypeError) as error:
        raise CommandError(f"{path} is not a data set by Passerby. Move it, or choose another --out.") from error


def add(folder: Path, pictures: list[str]) -> None:
    """Add or replace these pictures' entries, from their own annotation files. Pictures that are gone are left out."""
    with _locked(folder):
        sets = read(folder) | {picture: _annotation_file(folder, picture).read_bytes() for picture in pictures}
        _write(folder, sets)


def remove(folder: Path, pictures: list[str]) -> None:
    """Drop the annotations of any of these pictures, which were replaced by ones that have none."""
    if not (folder / NAME).exists():
        return
    with _locked(folder):
        try:
            sets = read(folder)
        except CommandError:
            return
        if outdated := sets.keys() & pictures:
            for picture in outdated:
                del sets[picture]
                _annotation_file(folder, picture).unlink(missing_ok=True)
            _write(folder, sets)


def _annotation_file(folder: Path, picture: str) -> Path:
    return folder / (Path(picture).stem + export.suffix("coco"))


def _write(folder: Path, sets: dict[str, bytes]) -> None:
    write_whole(folder / NAME, coco.merge(entry for entry in sets.items() if (folder / entry[0]).exists()))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Batches that run side by side into one folder take turns."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
