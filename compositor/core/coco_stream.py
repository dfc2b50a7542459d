"""Reads a split of COCO that is too large to hold in memory, a photo at a time."""

import marshal
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import ijson
from pydantic import TypeAdapter

from compositor.core import coco_format, zips
from compositor.core.coco import CocoError, CocoPhoto, photos_in, reading

_Set = TypeAdapter(coco_format.Set)
_Annotation = TypeAdapter(coco_format.Annotation)
_Image = TypeAdapter(coco_format.Image)
_Caption = TypeAdapter(coco_format.Caption)


def posed_photos(annotations: Traversable, split: str, scratch: Path) -> Iterator[tuple[CocoPhoto, str]]:
    """Each photo in which somebody has keypoints, with its captions, by id. Its `path` is SPLIT/FILE.

    `annotations` is COCO's folder of that name, on disk or as a `zipfile.Path`. The files list annotations in no
    order, so these are sorted through a temporary database in the folder `scratch`.
    """
    instances, keypoints, captions = (
        annotations / f"{kind}_{split}.json" for kind in ("instances", "person_keypoints", "captions")
    )
    with tempfile.TemporaryDirectory(dir=scratch) as folder, closing(sqlite3.connect(Path(folder, "db"))) as database:
        database.execute("CREATE TABLE rows (photo, kind, row)")

        def add(photo: int | str, kind: str, row: Any) -> None:
            database.execute("INSERT INTO rows VALUES (?, ?, ?)", (photo, kind, marshal.dumps(row)))

        def rows(photo: int | str, kind: str) -> list[Any]:
            found = database.execute("SELECT row FROM rows WHERE photo = ? AND kind = ?", (photo, kind))
            return [marshal.loads(row) for (row,) in found]

        posed = set()
        for row in _items(keypoints, "annotations", _Annotation):
            if any(row.get("keypoints") or []):
                posed.add(row["image_id"])
                add(row["image_id"], "pose", row | {"segmentation": None})
        for kind, file, listed, layout, photo in (
            ("image", instances, "images", _Image, "id"),
            ("instance", instances, "annotations", _Annotation, "image_id"),
            ("caption", captions, "annotations", _Caption, "image_id"),
        ):
            for row in _items(file, listed, layout):
                if row[photo] in posed:
                    add(row[photo], kind, row)
        database.execute("CREATE INDEX by_photo ON rows (photo, kind)")
        lists = {listed: list(_items(instances, listed, TypeAdapter(dict))) for listed in ("categories", "licenses")}
        with reading(instances.name):
            common = _Set.validate_python({"images": [], "annotations": [], **lists})
        for id in sorted(posed, key=lambda id: (isinstance(id, str), id)):
            data = common | {"images": rows(id, "image"), "annotations": rows(id, "instance")}
            for found in photos_in(data, rows(id, "pose"), instances.name, Path(split)):
                yield found, " ".join(row["caption"] for row in rows(id, "caption"))


def _items(file: Traversable, listed: str, layout: TypeAdapter[Any]) -> Iterator[Any]:
    """The checked items of one of a JSON file's top-level lists."""
    try:
        with reading(file.name), file.open("rb") as stream:
            yield from map(layout.validate_python, ijson.items(stream, f"{listed}.item", use_float=True))
    except (ijson.JSONError, *zips.DAMAGE) as error:
        raise CocoError(f"Cannot read {file.name}: {str(error).splitlines()[0]}") from error
