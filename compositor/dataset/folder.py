"""A data set on disk. Runs add to it, so each picture's record and each photo's split are kept in `.passerby`."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from compositor.core.files import write_whole
from compositor.core.frozen import Frozen
from compositor.dataset import report, yolo
from compositor.dataset.labels import Given
from compositor.dataset.recipe import DatasetError, Recipe
from compositor.dataset.splits import Dealt
from compositor.dataset.variants import Record
from compositor.export import coco

Format = Literal["coco", "yolo"]
_SCOPE = "People who were in a photo already have their own labels, or else regions to ignore."


class Settings(Frozen):
    """What all the pictures of a data set have in common."""

    recipe: Recipe
    splits: dict[str, float]
    format: Format = "coco"
    categories: list[dict[str, Any]]
    user: str | None = None
    mine: bool = False

    @property
    def by_name(self) -> dict[str, Any]:
        return dict(self.recipe) | {name: value for name, value in self if name != "recipe"}


class _Plan(Frozen):
    settings: Settings
    photos: dict[str, Dealt]


class _Entry(Frozen):
    """A finished picture."""

    source: str
    """See `source_of`."""
    split: str
    record: Record


def source_of(photo_sha256: str, given: Given) -> str:
    """Changes whenever a photo or its labels do."""
    return hashlib.sha256(f"{photo_sha256} {given.model_dump_json()}".encode()).hexdigest()


class Folder:
    def __init__(self, path: Path, settings: Settings) -> None:
        """Raises `DatasetError` if the folder holds a data set with other settings, or files that we would replace."""
        self.path = path
        self.state = path / ".passerby"
        self._settings = settings
        if settings.format == "yolo" and not settings.splits.keys() >= set(yolo.NEEDED_SPLITS):
            raise DatasetError("Ultralytics needs splits named train and val.")
        self.dealt()

    def check_apart_from(self, photos: Iterable[Path]) -> None:
        """Refuse the data set's own pictures as its photos, which a run could replace."""
        ours = {self._picture("any", split).parent.resolve() for split in self._settings.splits}
        for photo in photos:
            if photo.resolve().parent in ours:
                raise DatasetError(f"{photo} is in the data set that it would be added to. Choose another folder.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.state / "lock").acquire(blocking=False)
        except Timeout:
            raise DatasetError(f"Another run is writing in {self.path}.") from None
        with held:
            yield

    def dealt(self) -> dict[str, Dealt]:
        """The photos that earlier runs dealt to splits."""
        file = self.state / "plan.json"
        if not file.exists():
            ours = ["annotations", "images", "labels", "data.yaml", *self._settings.splits, *report.FILES]
            if taken := [name for name in ours if os.path.lexists(self.path / name)]:
                raise DatasetError(f"{self.path / taken[0]} exists, and is not ours to replace. Choose another folder.")
            return {}
        try:
            plan = _Plan.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise DatasetError(f"{file} is damaged. Choose another folder.") from error
        before = plan.settings.by_name
        if changed := [name for name, value in self._settings.by_name.items() if value != before[name]]:
            raise DatasetError(
                f"{self.path} holds a data set that differs in {', '.join(changed)}. "
                "Give the same options to add to it, or choose another folder."
            )
        return plan.photos

    def keep_dealt(self, photos: dict[str, Dealt]) -> None:
        write_whole(self.state / "plan.json", _Plan(settings=self._settings, photos=photos).model_dump_json().encode())

    def has(self, name: str, source: str) -> bool:
        """Whether the picture STEM-K is finished, and was made from this source."""
        entry = self._entry(name)
        return entry is not None and entry.source == source and self._is_whole(name, entry.split)

    def add(self, name: str, source: str, split: str, jpeg: bytes, record: Record) -> None:
        """The entry is removed first and written last, so that it exists only beside a whole set of files."""
        if old := self._entry(name):
            for path in (*self._files(name, old.split), self._entry_file(name)):
                path.unlink(missing_ok=True)
        if self._settings.format == "yolo":
            write_whole(self._labels(name, split), yolo.labels(record, self._settings.categories))
        write_whole(self._picture(name, split), jpeg)
        entry = _Entry(source=source, split=split, record=record)
        write_whole(self._entry_file(name), entry.model_dump_json().encode())

    def summarise(self) -> list[report.Split]:
        """Write the files that cover all finished pictures: the annotations, `data.yaml` and the report."""
        settings = self._settings
        splits = {split: report.Split(split, {}) for split in settings.splits}
        for name in sorted(file.stem for file in (self.state / "pictures").glob("*.json")):
            if (entry := self._entry(name)) and self._is_whole(name, entry.split):
                splits[entry.split].records[self._picture(name, entry.split)] = entry.record
        for split, records in splits.values():
            self._picture("any", split).parent.mkdir(parents=True, exist_ok=True)
            pictures = ((one.image | {"file_name": path.name}, one.annotations) for path, one in records.items())
            content = json.dumps(coco.data_set(pictures, settings.categories, _SCOPE)).encode()
            write_whole(self.path / "annotations" / f"instances_{split}.json", content)
        if settings.format == "yolo":
            write_whole(self.path / "data.yaml", yolo.description(settings.splits, settings.categories))
        for file_name, content in report.files(list(splits.values()), settings.recipe).items():
            write_whole(self.path / file_name, content)
        return list(splits.values())

    def _entry(self, name: str) -> _Entry | None:
        try:
            return _Entry.model_validate_json(self._entry_file(name).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _entry_file(self, name: str) -> Path:
        return self.state / "pictures" / f"{name}.json"

    def _is_whole(self, name: str, split: str) -> bool:
        return all(path.exists() for path in self._files(name, split))

    def _files(self, name: str, split: str) -> list[Path]:
        picture = self._picture(name, split)
        return [picture, self._labels(name, split)] if self._settings.format == "yolo" else [picture]

    def _picture(self, name: str, split: str) -> Path:
        root = self.path / "images" if self._settings.format == "yolo" else self.path
        return root / split / f"{name}.jpg"

    def _labels(self, name: str, split: str) -> Path:
        return self.path / "labels" / split / f"{name}.txt"
