"""The life of a job: queued, claimed, kept alive, recovered and ended."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import kombu.exceptions
import kombu.pools
from celery import Celery
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from webapp import locks
from webapp.errors import NO_DATABASE, RefusalError
from webapp.jobs.models import Job, Jobs, Worker

TASK = "passerby.work"
DONE_CHANNEL = "passerby_done"
"""Where Postgres announces the id of each job that is done."""
MAX_ATTEMPTS = 3
SILENCE = timedelta(seconds=15)
"""A worker that has sent no heartbeat for this long is taken for dead."""
PATIENCE = 180
"""How many seconds a request waits for a job."""
WORKER_GRACE = 5
"""How many seconds it waits while the job's queue has no live worker. Workers send a heartbeat every 2."""
_CLOCK_MARGIN = 5
"""Seconds by which two machines' clocks may differ."""

_BUSY = "The workers are too busy, and nothing was changed. Try again."
_NO_WORKER = "The {} worker is not running, so nothing was changed. Try again in a minute, or tell the site's admin."
_STILL_RENDERING = "The picture is not rendered yet, and the work goes on. Ask for it again in a minute."

celery = Celery("passerby")
celery.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


class JobLostError(Exception):
    """The job was deleted, called off, or handed to another worker."""


def enqueue(jobs: list[Job], lane: str, queue: str = Job.Queue.NETWORK, first: bool = False) -> list[Job]:
    """Save jobs at the end of a lane, or with `first` at its front. Lanes take turns, one job each."""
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
    start = _front(queue, jobs[0].is_chore)
    if lane and not first:
        last = Job.objects.unfinished().filter(lane=lane, queue=queue).aggregate(turn=Max("turn"))["turn"]
        if last is not None:
            start = max(start, last + 1)
    for turn, job in enumerate(jobs, start):
        job.lane = lane
        job.queue = queue
        job.turn = turn
        job.chore = job.is_chore


def _announce(job: Job) -> None:
    transaction.on_commit(lambda: nudge(job.queue))
    logger.info("Queued job %s.", job.pk)


def _front(queue: str, chore: bool) -> int:
    """The turn of the job that is next."""
    return _waiting(queue).filter(chore=chore).aggregate(turn=Min("turn"))["turn"] or 0


def _waiting(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.QUEUED, queue=queue).order_by("chore", "turn", "id")


def is_wanted(queue: str) -> bool:
    """Whether a job that is not a chore waits in this queue."""
    return _waiting(queue).filter(chore=False).exists()


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=Now() - SILENCE)


def place_of(job: Job) -> int | None:
    """1 for a job that is next. None for one that is not waiting."""
    if job.status != Job.Status.QUEUED:
        return None
    ahead = Q(turn__lt=job.turn) | Q(turn=job.turn, id__lt=job.pk)
    return 1 + _waiting(job.queue).filter(ahead, chore=False).count()


class Watch:
    """Follows a job that a request waits for. Call `is_done` every `pause` seconds."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._start = time.monotonic()
        self._last_served = self._start

    @property
    def pause(self) -> float:
        """Short at first, so that a quick edit is answered at once."""
        return min(0.005 + self._waited / 30, 0.5)

    def is_done(self) -> bool:
        """Raises `RefusalError` if the job failed, was deleted, has no worker or takes too long."""
        try:
            return self._check()
        except (OperationalError, InterfaceError) as error:
            # The job may still be done when Postgres is back, so there is no true answer before it expires.
            if self._waited > PATIENCE + _CLOCK_MARGIN:
                raise RefusalError(NO_DATABASE, 503) from error
            if not connection.in_atomic_block:
                connection.close()
            self._last_served = time.monotonic()
            return False

    @property
    def _waited(self) -> float:
        return time.monotonic() - self._start

    def _check(self) -> bool:
        job = Job.objects.filter(id=self._job.pk).defer("arguments").first()
        if job is None:
            raise RefusalError("This was deleted while you waited for it.", 404)
        if job.status == Job.Status.FAILED:
            raise RefusalError(job.error, job.code)
        if job.status == Job.Status.DONE:
            return True
        if live_workers().filter(queue=job.queue).exists():
            self._last_served = time.monotonic()
        if time.monotonic() - self._last_served > WORKER_GRACE:
            self._call_off(_NO_WORKER.format(job.get_queue_display().lower()))
        elif self._waited > PATIENCE:
            if not job.expires:
                raise RefusalError(_STILL_RENDERING, 503)
            self._call_off(_BUSY)
        return False

    def _call_off(self, message: str) -> None:
        with unless_saving(Job.objects.unfinished().filter(id=self._job.pk)) as row:
            fail(row, message, 503)


def wait(job: Job) -> None:
    """Block this thread until the job is done, or raise `RefusalError`. A view raises `waiting.Pending` instead."""
    watch = Watch(job)
    while not watch.is_done():
        time.sleep(watch.pause)


def nudge(queue: str) -> None:
    """Tell the workers that there is work. If Redis is down it is still in Postgres, where `recover` finds it."""
    try:
        broker = celery.connection_for_write(transport_options={"max_retries": 0})
        with kombu.pools.producers[broker].acquire(block=True) as producer:
            celery.send_task(TASK, [queue], queue=queue, producer=producer)
    except kombu.exceptions.OperationalError as error:
        logger.warning("The %s queue waits for Redis: %s", queue, error)


def nudge_if_waiting(queue: str) -> None:
    if _waiting(queue).exists():
        nudge(queue)


def claim(queue: str, lane: str | None = None) -> Job | None:
    """Mark the next waiting job as running, and return it. No two callers get the same one."""
    with transaction.atomic():
        job = _waiting(queue).filter(Q() if lane is None else Q(lane=lane)).select_for_update(skip_locked=True).first()
        if job is None:
            return None
        job.status = Job.Status.RUNNING
        job.attempts += 1
        Job.objects.filter(id=job.pk).update(status=job.status, attempts=job.attempts, heartbeat=Now(), started=Now())
        return job


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this claim on it stands."""
    return Job.objects.filter(id=job.pk, status=Job.Status.RUNNING, queue=job.queue, attempts=job.attempts)


def advance(job: Job, stage: Job.Stage) -> None:
    """Say how far a job has come. Nobody is shown that of a change, which is too quick to spend queries on."""
    if not job.expires and not held(job).update(stage=stage, heartbeat=Now()):
        raise JobLostError


@contextmanager
def finishing(job: Job, guarded: QuerySet[Any] | None = None) -> Iterator[Any]:
    """Mark the job done in one transaction with whatever the block saves. Locks and yields the `guarded` row."""
    with transaction.atomic():
        locks.lock(locks.PURGE, shared=True)
        row = None if guarded is None else guarded.select_for_update().first()
        gone = guarded is not None and row is None
        if gone or not held(job).update(status=Job.Status.DONE, finished=Now(), client=""):
            raise JobLostError
        yield row
        if job.expires and timezone.now() > job.created + timedelta(seconds=PATIENCE):
            raise RefusalError(_BUSY, 503)
        if job.chore:
            job.delete()
        else:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_notify(%s, %s)", [DONE_CHANNEL, str(job.pk)])


@contextmanager
def unless_saving(jobs: QuerySet[Job]) -> Iterator[Jobs]:
    """Lock and yield those of these jobs that no worker is saving, for a caller who must not wait for one."""
    with transaction.atomic():
        ids = list(jobs.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True))
        yield Job.objects.filter(id__in=ids)


def fail(jobs: QuerySet[Job], message: str, code: int = 422) -> None:
    jobs.update(status=Job.Status.FAILED, error=message, code=code, finished=Now(), client="")


def put_back(job: Job, queue: str) -> None:
    """Return a running job to the front of a queue. The try that it had does not count as an attempt."""
    again = {"status": Job.Status.QUEUED, "queue": queue, "turn": _front(queue, job.chore)}
    if held(job).update(**again, attempts=F("attempts") - 1):
        nudge(queue)


def recover(queue: str) -> None:
    """For an idle worker: take back the jobs of dead workers, and announce the waiting ones again."""
    with unless_saving(Job.objects.filter(status=Job.Status.RUNNING, heartbeat__lt=Now() - SILENCE)) as abandoned:
        hopeless = abandoned.filter(attempts__gte=MAX_ATTEMPTS)
        fail(hopeless, f"The worker stopped on this photo {MAX_ATTEMPTS} times.", 500)
        abandoned.unfinished().update(status=Job.Status.QUEUED, stage=Job.Stage.WAITING)
    nudge_if_waiting(queue)
