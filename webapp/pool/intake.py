"""Stores uploaded files as an import, queues its jobs, and reports on its progress."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from django.db import transaction
from django.db.models import Count, Q, Sum

from compositor.core import photo, zips
from compositor.core.document import Credit
from compositor.core.licences import Licence
from compositor.who import archive
from webapp.accounts.models import Owner
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job, Jobs
from webapp.pool.models import Import, Item
from webapp.storage import NewFiles, new_files

MAX_ENTRIES = 100_000
MAX_UNPACKED = 20_000_000_000
_MAX_PERSON_BYTES = 3 * photo.MAX_BYTES
"""A `.person` holds two mattes and a photo."""


class Arrival(NamedTuple):
    """An incoming file, not yet read."""

    name: str
    size: int
    read: Callable[[], bytes]
    refusal: str = ""
    """Why it is left out, if that is known already."""
    people: list[dict[str, Any]] | None = None
    """Their `box`, and perhaps `key`, `keypoints` and `segmentation`, where annotations give them."""
    credit: Credit | None = None

    @classmethod
    def refused(cls, name: str, reason: str) -> "Arrival":
        return cls(name, 0, bytes, reason)


def arrivals(name: str, file: IO[bytes]) -> list[Arrival]:
    """The file itself, or each file in a ZIP. Nothing is unpacked yet, so the file must stay open.

    A ZIP that cannot be used is one refused arrival, so that the files that came with it go on.
    """
    size = file.seek(0, io.SEEK_END)
    if not name.lower().endswith(".zip"):
        return [Arrival(name, size, partial(_read_whole, file))]
    try:
        zipped = ZipFile(file)
    except zips.DAMAGE:
        return [Arrival.refused(name, "It is a damaged or truncated ZIP.")]
    entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
    if len(entries) > MAX_ENTRIES:
        return [Arrival.refused(name, f"It has more than {MAX_ENTRIES:,} files.")]
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED:
        return [Arrival.refused(name, f"It unpacks to more than {MAX_UNPACKED // 10**9} GB.")]
    return [Arrival(entry.filename, entry.file_size, partial(zips.read, zipped, entry)) for entry in entries]


def _read_whole(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def start(title: str, arrived: Iterable[Arrival], credit: Credit, owner: Owner | None, by: str) -> Import:
    """Store the files, and queue a job for each. If that fails, nothing is kept."""
    if credit.licence is Licence.NO_DERIVS:
        raise RefusalError("A NoDerivs licence does not allow cutting people out.", 400)
    batch = Import(owner=owner, by=by, title=plain(title), credit=credit.model_dump(mode="json"))
    with new_files() as files:
        items = [stored(batch, arrival, files) for arrival in arrived]
        with transaction.atomic():
            batch.save()
            Item.objects.bulk_create(items, 1000)
            resume(batch)
    return batch


def stored(batch: Import, arrival: Arrival, files: NewFiles) -> Item:
    """An unsaved item whose file is stored; or one that is done, with the reason why its file cannot be used."""
    own = arrival.credit and arrival.credit.model_dump(mode="json")
    item = Item(batch=batch, name=plain(arrival.name), people=arrival.people, credit=own)
    try:
        content = checked(arrival)
    except photo.PhotoError as error:
        item.done = True
        item.skipped = [str(error)]
    else:
        item.size = len(content)
        item.sha256 = hashlib.sha256(content).hexdigest()
        files.add(item.file, "person" if item.name.lower().endswith(archive.SUFFIX) else "upload", content)
    return item


@transaction.atomic
def resume(batch: Import) -> None:
    """Queue each file that is neither done nor on its way, and the fetching of any that are still to come."""
    row = Import.objects.filter(id=batch.id)
    row.update(cancelled=False)
    idle = batch.items.filter(done=False).exclude(job__in=Job.objects.unfinished()).only("id", "job", "batch")
    items = list(idle)
    Job.objects.filter(lane=batch.lane, status=Job.Status.FAILED).delete()
    queue_items(batch, items)
    if row.filter(to_fetch__gt=0).exists() and not _fetches(batch).unfinished().exists():
        queue_fetch(batch)


def queue_items(batch: Import, items: list[Item]) -> None:
    for item, job in zip(items, queue.enqueue([new_job() for _ in items], batch.lane), strict=True):
        item.job = job
    Item.objects.bulk_update(items, ["job"], 500)


def queue_fetch(batch: Import) -> None:
    """Downloading can take minutes, so it goes to the worker for which nobody waits in a page."""
    queue.enqueue([Job(kind=Job.Kind.GROW, arguments={"import": str(batch.id)})], batch.lane, Job.Queue.LARGE)


def _fetches(batch: Import) -> Jobs:
    return Job.objects.filter(lane=batch.lane, kind=Job.Kind.GROW)


def new_job() -> Job:
    return Job(kind=Job.Kind.IMPORT, arguments={})


def cancel(batch: Import) -> None:
    """Stop an import. The people who were added stay."""
    Import.objects.filter(id=batch.id).update(cancelled=True)
    queue.fail(Job.objects.unfinished().filter(lane=batch.lane), "")


def discard(batch: Import) -> None:
    """Forget the report, and delete the files that are left."""
    cancel(batch)
    Job.objects.filter(lane=batch.lane).delete()
    batch.delete()


def progress(batch: Import) -> dict[str, Any]:
    counts = batch.items.aggregate(
        files=Count("id"),
        finished=Count("id", filter=Q(done=True)),
        waiting=Count("id", filter=Q(done=False, job__status__in=[Job.Status.QUEUED, Job.Status.RUNNING])),
        people=Sum("added", default=0),
    )
    if counts.pop("waiting") or (batch.to_fetch and _fetches(batch).unfinished().exists()):
        status = "running"
    elif counts["finished"] == counts["files"] and not batch.to_fetch:
        status = "done"
    else:
        status = "cancelled" if batch.cancelled else "stopped"
    return {"id": batch.id, "title": batch.title, "status": status, **counts}


def skipped(batch: Import) -> Iterator[dict[str, str]]:
    """Each file that was left out, wholly or in part, and why."""
    for error in _fetches(batch).exclude(error="").values_list("error", flat=True):
        yield {"file": batch.title, "reason": error}
    noted = batch.items.filter(~Q(skipped=[]) | Q(job__error__gt=""))
    for name, reasons, error in noted.values_list("name", "skipped", "job__error").iterator():
        yield {"file": name, "reason": " ".join([*reasons, error or ""]).strip()}


def report(batch: Import) -> dict[str, Any]:
    return progress(batch) | {"skipped": list(skipped(batch))}


def checked(arrival: Arrival) -> bytes:
    """The file's bytes. Raises PhotoError if its name, size or header shows that it cannot be used."""
    if arrival.refusal:
        raise photo.PhotoError(arrival.refusal)
    if any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePosixPath(arrival.name).parts):
        raise photo.PhotoError("It is a hidden file.")
    is_person = arrival.name.lower().endswith(archive.SUFFIX)
    if arrival.size > (_MAX_PERSON_BYTES if is_person else photo.MAX_BYTES):
        raise photo.PhotoError(photo.TOO_MANY_BYTES)
    try:
        content = arrival.read()
    except zips.DAMAGE as error:
        raise photo.PhotoError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if not is_person:
        photo.check(io.BytesIO(content))
    return content


def plain(name: str) -> str:
    """A file name that is safe to store and to print: its last 255 characters, with ? for any unprintable one."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)[-255:]
