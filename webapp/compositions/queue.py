"""The life of a job: queued, claimed, kept alive, recovered and ended."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from celery import Celery
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.shortcuts import get_object_or_404
from kombu.exceptions import OperationalError

from webapp.compositions.models import Background, Composition, Job, Revision

TASK = "passerby.run_job"
MAX_ATTEMPTS = 3
SILENCE = timedelta(seconds=15)
"""A worker that has sent no heartbeat for this long is taken for dead."""
PATIENCE = 180
"""How many seconds a request waits for a job."""
BUSY = "The workers are too busy, and nothing was changed. Try again."
STALE = "This picture was changed in another tab or program, so this change was not made."
OUR_FAULT = "Something went wrong on our side. Your photo is safe: try again."

celery = Celery("passerby")
celery.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


class JobFailedError(Exception):
    """The message is for the user."""


class JobLostError(Exception):
    """The job was deleted, or handed to another worker."""


def submit(background: Background, base: Revision | None, kind: Job.Kind, arguments: dict[str, Any]) -> Job:
    """Queue a job. Once the photo is analysed, the light worker gets the first try."""
    queue = Job.Queue.LIGHT if background.analysis else Job.Queue.NETWORK
    if kind == Job.Kind.EXPORT:
        queue = Job.Queue.EXPORT
    job = background.composition.jobs.create(
        background=background, base=base, kind=kind, arguments=arguments, queue=queue
    )
    transaction.on_commit(lambda: nudge(job.pk, queue))
    return job


def wait(job: Job) -> None:
    """Return once the job is done. One that takes too long is called off, so that it cannot land unannounced."""
    row, start = Job.objects.filter(id=job.pk), time.monotonic()
    unfinished = row.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])
    while unfinished.exists():
        waited = time.monotonic() - start
        if waited > PATIENCE:
            fail(unfinished, BUSY)
        time.sleep(min(0.005 + waited / 30, 0.25))
    if error := get_object_or_404(row).error:
        raise JobFailedError(error)


def nudge(job_id: int, queue: str) -> None:
    """Tell the workers. If Redis is down the job is still in Postgres, where `recover` finds it."""
    try:
        with celery.connection_for_write(transport_options={"max_retries": 0}) as connection:
            celery.send_task(TASK, [job_id, queue], queue=queue, connection=connection)
    except OperationalError as error:
        logger.warning("Job %s waits for Redis: %s", job_id, error)


def claim(job_id: int, queue: str) -> Job | None:
    """The job, if it was waiting in this queue. Of any number of callers, one gets it."""
    with transaction.atomic():
        won = Job.objects.filter(id=job_id, queue=queue, status=Job.Status.QUEUED).update(
            status=Job.Status.RUNNING, attempts=F("attempts") + 1, heartbeat=Now()
        )
        return Job.objects.select_related("composition", "background", "base").get(id=job_id) if won else None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this claim on it stands."""
    return Job.objects.filter(id=job.pk, status=Job.Status.RUNNING, queue=job.queue, attempts=job.attempts)


def advance(job: Job, stage: Job.Stage) -> None:
    if not held(job).update(stage=stage, heartbeat=Now()):
        raise JobLostError


@contextmanager
def finishing(job: Job) -> Iterator[Composition]:
    """Mark the job done in one transaction with whatever the block saves, with its composition locked."""
    with transaction.atomic():
        composition = Composition.objects.select_for_update().filter(id=job.composition_id).first()
        if composition is None or not held(job).update(status=Job.Status.DONE, finished=Now()):
            raise JobLostError
        if job.kind != Job.Kind.EXPORT and composition.current_id != job.base_id:
            raise JobFailedError(STALE)
        yield composition


def fail(jobs: QuerySet[Job], message: str) -> None:
    jobs.update(status=Job.Status.FAILED, error=message, finished=Now())


def hand_to_network_worker(job: Job) -> None:
    if held(job).update(status=Job.Status.QUEUED, queue=Job.Queue.NETWORK, attempts=F("attempts") - 1):
        nudge(job.pk, Job.Queue.NETWORK)


def recover(queue: str) -> None:
    """For an idle worker: take back the jobs of dead workers, and announce the waiting ones again."""
    abandoned = Job.objects.filter(status=Job.Status.RUNNING, heartbeat__lt=Now() - SILENCE)
    fail(abandoned.filter(attempts__gte=MAX_ATTEMPTS), f"The worker stopped on this photo {MAX_ATTEMPTS} times.")
    abandoned.update(status=Job.Status.QUEUED, stage=Job.Stage.WAITING)
    for job in Job.objects.filter(status=Job.Status.QUEUED, queue=queue).order_by("id")[:20]:
        nudge(job.pk, queue)
