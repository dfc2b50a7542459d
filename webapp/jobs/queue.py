"""The life of a job: queued, claimed, kept alive, recovered and ended."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from celery import Celery
from django.db import transaction
from django.db.models import F, Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.shortcuts import get_object_or_404
from kombu.exceptions import OperationalError

from webapp import locks
from webapp.errors import RefusalError
from webapp.jobs.models import Job, Worker

TASK = "passerby.work"
MAX_ATTEMPTS = 3
SILENCE = timedelta(seconds=15)
"""A worker that has sent no heartbeat for this long is taken for dead."""
PATIENCE = 180
"""How many seconds a request waits for a job."""

OUR_FAULT = "Something went wrong on our side. Your photo is safe: try again."
_BUSY = "The workers are too busy, and nothing was changed. Try again."

celery = Celery("passerby")
celery.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


class JobLostError(Exception):
    """The job was deleted, called off, or handed to another worker."""


def enqueue(jobs: list[Job], lane: str, queue: str = Job.Queue.NETWORK, first: bool = False) -> list[Job]:
    """Lanes take turns, so that a long batch in one holds up another by one job at most. `first` jumps the lane."""
    if not jobs:
        return []
    _assign_turns(jobs, lane, queue, first)
    saved = Job.objects.bulk_create(jobs, 2000)
    _announce(saved[0])
    return saved


def enqueue_one(job: Job, lane: str, queue: str) -> None:
    """Like `enqueue`, for a subclass of `Job`, which Django cannot create in bulk."""
    _assign_turns([job], lane, queue, first=False)
    job.save()
    _announce(job)


def _assign_turns(jobs: list[Job], lane: str, queue: str, first: bool) -> None:
    last = (
        Job.objects.unfinished().filter(lane=lane).aggregate(turn=Max("turn"))["turn"] if lane and not first else None
    )
    for turn, job in enumerate(jobs, max(_front(queue, jobs[0].is_chore), 0 if last is None else last + 1)):
        job.lane, job.queue, job.turn, job.chore = lane, queue, turn, job.is_chore


def _announce(job: Job) -> None:
    transaction.on_commit(lambda: nudge(job.queue))
    logger.info("Queued job %s.", job.pk)


def _front(queue: str, chore: bool) -> int:
    return _waiting(queue).filter(chore=chore).aggregate(turn=Min("turn"))["turn"] or 0


def _waiting(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.QUEUED, queue=queue).order_by("chore", "turn", "id")


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=Now() - SILENCE)


def place_of(job: Job) -> int | None:
    """1 for a job that is next. None for one that is not waiting."""
    if job.status != Job.Status.QUEUED:
        return None
    ahead = Q(turn__lt=job.turn) | Q(turn=job.turn, id__lt=job.pk)
    return 1 + _waiting(job.queue).filter(ahead, chore=False).count()


def wait(job: Job) -> None:
    """Return once the job is done. One that takes too long is called off, so that it cannot land unannounced."""
    row, start = Job.objects.filter(id=job.pk), time.monotonic()
    while row.unfinished().exists():
        waited = time.monotonic() - start
        if waited > PATIENCE:
            fail(row.unfinished(), _BUSY, 503)
        time.sleep(min(0.005 + waited / 30, 0.25))
    if (ended := get_object_or_404(row)).error:
        raise RefusalError(ended.error, ended.code)


def nudge(queue: str) -> None:
    """Tell the workers that there is work. If Redis is down it is still in Postgres, where `recover` finds it."""
    try:
        with celery.connection_for_write(transport_options={"max_retries": 0}) as connection:
            celery.send_task(TASK, [queue], queue=queue, connection=connection)
    except OperationalError as error:
        logger.warning("The %s queue waits for Redis: %s", queue, error)


def nudge_if_waiting(queue: str) -> None:
    if _waiting(queue).exists():
        nudge(queue)


def claim(queue: str, lane: str | None = None) -> Job | None:
    """The job whose turn it is. Of any number of callers, one gets it."""
    with transaction.atomic():
        job = _waiting(queue).filter(Q() if lane is None else Q(lane=lane)).select_for_update(skip_locked=True).first()
        if job is None:
            return None
        row = Job.objects.filter(id=job.pk)
        row.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, heartbeat=Now(), started=Now())
        return row.get()


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this claim on it stands."""
    return Job.objects.filter(id=job.pk, status=Job.Status.RUNNING, queue=job.queue, attempts=job.attempts)


def advance(job: Job, stage: Job.Stage) -> None:
    if not held(job).update(stage=stage, heartbeat=Now()):
        raise JobLostError


@contextmanager
def finishing(job: Job, guarded: QuerySet[Any] | None = None) -> Iterator[Any]:
    """Mark the job done in one transaction with whatever the block saves. The `guarded` row is locked, and given."""
    with transaction.atomic():
        locks.lock(locks.PURGE, shared=True)
        row = None if guarded is None else guarded.select_for_update().first()
        gone = guarded is not None and row is None
        if gone or not held(job).update(status=Job.Status.DONE, finished=Now(), client=""):
            raise JobLostError
        yield row
        if job.chore:
            job.delete()


def fail(jobs: QuerySet[Job], message: str, code: int = 422) -> None:
    jobs.update(status=Job.Status.FAILED, error=message, code=code, finished=Now(), client="")


def put_back(job: Job, queue: str) -> None:
    """For another try at the front of a queue, which does not count as an attempt."""
    again = {"status": Job.Status.QUEUED, "queue": queue, "turn": _front(queue, job.chore)}
    if held(job).update(**again, attempts=F("attempts") - 1):
        nudge(queue)


def recover(queue: str) -> None:
    """For an idle worker: take back the jobs of dead workers, and announce the waiting ones again."""
    abandoned = Job.objects.filter(status=Job.Status.RUNNING, heartbeat__lt=Now() - SILENCE)
    fail(abandoned.filter(attempts__gte=MAX_ATTEMPTS), f"The worker stopped on this photo {MAX_ATTEMPTS} times.", 500)
    abandoned.update(status=Job.Status.QUEUED, stage=Job.Stage.WAITING)
    nudge_if_waiting(queue)
