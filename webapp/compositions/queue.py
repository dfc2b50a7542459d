"""The life of a job: queued, claimed, kept alive, recovered and ended."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from celery import Celery
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from kombu.exceptions import OperationalError

from webapp.compositions.models import Composition, Job

TASK = "passerby.run_job"
MAX_ATTEMPTS = 3
SILENCE = timedelta(seconds=15)
"""A worker that has sent no heartbeat for this long is taken for dead."""

celery = Celery("passerby")
celery.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


class JobLostError(Exception):
    """The job was deleted, or handed to another worker."""


def submit(composition: Composition, kind: Job.Kind, arguments: dict[str, Any]) -> Job:
    """Queue a job. Once the photo is analysed, the light worker gets the first try."""
    queue = Job.Queue.LIGHT if composition.analysis else Job.Queue.NETWORK
    job = composition.jobs.create(kind=kind, arguments=arguments, queue=queue)
    transaction.on_commit(lambda: nudge(job.pk, queue))
    return job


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
        return Job.objects.select_related("composition").get(id=job_id) if won else None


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
