"""One step of growth: the next photos are fetched from COCO's host, and join the import. It runs no network."""

import json
import zipfile
from collections.abc import Callable, Iterator
from importlib.metadata import version
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from django.conf import settings

from compositor.core.coco import CocoError
from compositor.core.coco_stream import posed_photos
from compositor.core.credits import CheckedCredit
from compositor.core.document import Credit
from compositor.core.files import whole_file
from compositor.networks.catalogue import SIGLIP, DownloadError, fetch
from compositor.people.screening import screen
from compositor.who.downloads import Downloads
from webapp import locks
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import coco_sets, growing, intake
from webapp.pool.models import Import, Item, Segment, Tombstone
from webapp.pool.resuming import download
from webapp.storage import NewFiles

PHOTOS_AT_A_TIME = 100


def step(job: Job, _: object, files: NewFiles) -> None:
    row = Import.objects.filter(id=job.arguments["import"])
    if not (batch := row.first()):
        raise queue.JobLostError
    try:
        # Here, so that the worker with the networks is not held up by the automatic curator's download.
        fetch(SIGLIP)
        shortlist = _shortlist(lambda: queue.advance(job, Job.Stage.READING))
    except (CocoError, DownloadError) as error:
        raise RefusalError(str(error), 502) from error
    photos = list(_next_photos(shortlist, batch))
    items = _fetched(photos, batch, files)
    with queue.finishing(job, row) as latest:
        Item.objects.bulk_create(items)
        waiting = [item for item in items if not item.done]
        intake.queue_items(batch, waiting)
        # With no photo left, COCO has nobody more to give.
        latest.to_fetch = latest.to_fetch - sum(len(item.people or []) for item in waiting) if photos else 0
        latest.save(update_fields=["to_fetch"])
        if latest.to_fetch:
            intake.queue_fetch(batch)


def _next_photos(shortlist: Path, batch: Import) -> Iterator[dict[str, Any]]:
    """The shortlist's next photos, each with those of its people whom the pool has never had."""
    known = {*Segment.objects.common().values_list("key", flat=True), *Tombstone.objects.values_list("key", flat=True)}
    tried = set(batch.items.values_list("name", flat=True))
    wanted = batch.to_fetch
    room = PHOTOS_AT_A_TIME
    with shortlist.open() as lines:
        for photo in map(json.loads, lines):
            people = [person for person in photo["people"] if person["key"] not in known][:wanted]
            if people and Path(photo["path"]).name not in tried:
                yield photo | {"people": people}
                wanted -= len(people)
                room -= 1
                if not (wanted and room):
                    return


def _fetched(photos: list[dict[str, Any]], batch: Import, files: NewFiles) -> list[Item]:
    """Unsaved items, with their files stored. Only a photo that the host says it lacks is given up for good."""
    downloads = Downloads(settings.COCO_DIR, growing.downloads_folder(), settings.COCO_URL)
    found = downloads.fetch({photo["path"]: None for photo in photos})
    gone = {path for path, problem in downloads.problems.items() if problem.endswith("answered 404")}
    host_is_down = not found and len(gone) < len(photos)
    host_is_not_coco = len(gone) == PHOTOS_AT_A_TIME
    if host_is_down or host_is_not_coco:
        raise RefusalError(f"No photo could be fetched: {next(iter(downloads.problems.values()))}.", 502)
    items = []
    for photo in photos:
        name = Path(photo["path"]).name
        if file := found.get(photo["path"]):
            credit = Credit(**photo["credit"])
            arrival = intake.Arrival(name, file.stat().st_size, file.read_bytes, "", photo["people"], credit)
            items.append(intake.stored(batch, arrival, files))
            if file.parent == downloads.folder:
                file.unlink()
        elif photo["path"] in gone:
            reason = f"It could not be fetched: {downloads.problems[photo['path']]}."
            items.append(intake.stored(batch, intake.Arrival.refused(name, reason), files))
    return items


def _shortlist(on_progress: Callable[[], None]) -> Path:
    """A file with a line of JSON for each photo whose people pass the screening. Each release makes its own."""
    folder = growing.downloads_folder()
    file = folder / f"shortlist-{version('passerby')}.jsonl"
    with locks.exclusively("shortlist"):
        if not file.exists():
            for old in folder.glob("shortlist-*.jsonl"):
                old.unlink()
            if unpacked := growing.annotations_on_disk():
                _write_shortlist(unpacked, file)
            else:
                _write_from_archive(folder / growing.ARCHIVE, file, on_progress)
    return file


def _write_from_archive(archive: Path, file: Path, on_progress: Callable[[], None]) -> None:
    if not archive.exists():
        download(f"{settings.COCO_URL.rstrip('/')}/annotations/{archive.name}", archive, on_progress)
    try:
        with zipfile.ZipFile(archive) as zipped:
            _write_shortlist(zipfile.Path(zipped, "annotations/"), file)
    except (zipfile.BadZipFile, CocoError) as error:
        archive.unlink()
        raise CocoError(f"COCO's annotations arrived damaged, and will be fetched again. {error}") from error


def _write_shortlist(annotations: Traversable, file: Path) -> None:
    with whole_file(file) as out:
        for photo, captions in posed_photos(annotations, growing.SPLIT, file.parent):
            if people := screen(photo, captions, has_keypoints=True)[0]:
                line = {
                    "path": photo.path.as_posix(),
                    "credit": coco_sets.credit_of(photo, CheckedCredit()).model_dump(mode="json"),
                    "people": [coco_sets.planned(photo, person) for person in people],
                }
                out.write(f"{json.dumps(line)}\n".encode())
