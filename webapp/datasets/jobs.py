"""Sends an order through the queue. Both it and its delivery travel as stored files, so workers need no shared disk."""

import threading
import uuid
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from webapp.datasets.orders import Delivery, Order, fulfil
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.files import read_stored
from webapp.pool.models import Tombstone
from webapp.pool.purge import PurgedError
from webapp.storage import NewFiles

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

_FOLDER = "datasets"
_POLL = 0.05
"""Seconds."""
_ABANDONED = timedelta(days=1)


def delivered(order: Order, on: str, lane: str, stopping: threading.Event) -> Delivery | None:
    """Queue the order and wait. None once `stopping` is set, or if the job's queue has no live worker.

    Raises `RefusalError` if the job fails. Leaves no job and no file behind.
    """
    name = default_storage.save(f"{_FOLDER}/{uuid.uuid4().hex}.json", ContentFile(order.model_dump_json().encode()))
    job = Job(kind=Job.Kind.DATASET, arguments={"order": name})
    try:
        queue.enqueue([job], lane, on)
        # A chore's row is deleted when it is done.
        while row := Job.objects.filter(id=job.pk).first():
            if row.status == Job.Status.FAILED:
                raise RefusalError(row.error, row.code)
            if not queue.live_workers().filter(queue=row.queue).exists() or stopping.wait(_POLL):
                return None
        return Delivery.model_validate_json(read_stored(_delivery_name(job)))
    finally:
        Job.objects.filter(id=job.pk).delete()
        default_storage.delete(name)
        default_storage.delete(_delivery_name(job))


def work(job: Job, networks: "Networks | None", files: NewFiles) -> None:
    try:
        order = Order.model_validate_json(read_stored(job.arguments["order"]))
    except FileNotFoundError:
        queue.held(job).delete()
        raise queue.JobLostError from None
    delivery = fulfil(order, networks)
    default_storage.delete(_delivery_name(job))
    files.append(default_storage.save(_delivery_name(job), ContentFile(delivery.model_dump_json().encode())))
    with queue.finishing(job):
        cast = {segment for _, record in delivery.pictures for segment in record.credits}
        if Tombstone.objects.filter(key__in=cast).exists():
            raise PurgedError


def delete_abandoned() -> None:
    """Delete the files and jobs of runs that were killed before they could."""
    before = timezone.now() - _ABANDONED
    Job.objects.filter(kind=Job.Kind.DATASET, created__lt=before).delete()
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_FOLDER)[1]:
            if default_storage.get_modified_time(f"{_FOLDER}/{name}") < before:
                default_storage.delete(f"{_FOLDER}/{name}")


def _delivery_name(job: Job) -> str:
    return f"{job.arguments['order']}.delivery"
