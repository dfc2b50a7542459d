"""Queues the jobs that work on a picture."""

from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction

from webapp.compositions.models import Background, PictureJob, Revision
from webapp.errors import RefusalError
from webapp.jobs import waiting
from webapp.jobs.models import Job
from webapp.jobs.queue import enqueue_one, live_workers

STALE = "This picture was changed in another tab or program, so this change was not made."

# The most pixels in an export that the worker for small ones takes. Chosen so that a phone's photo is small.
_SMALL_EXPORT = 16_000_000
_SMALL_QUICK_EXPORT = 50_000_000
_QUICK_FORMATS = {"jpg", "coco"}


def submit(
    background: Background, base: Revision | None, kind: Job.Kind, arguments: dict[str, Any], client: str = ""
) -> PictureJob:
    """Queue a job that no request waits for. `base` is the revision that it starts from."""
    # Only new photos take turns by owner, so that a shuffle never waits behind its owner's own batch.
    lane = "" if base else f"owner {background.composition.owner_id}"
    return _enqueue(PictureJob(background=background, base=base, kind=kind, arguments=arguments, client=client), lane)


@transaction.atomic
def submit_once(
    base: Revision, kind: Job.Kind, arguments: dict[str, Any], background: Background | None = None
) -> PictureJob:
    """The job for a request to wait for: an identical one that is unfinished, or else a new one, if there is room."""
    fields = {"background": background or base.background, "base": base, "kind": kind, "arguments": arguments}
    lane = waiting.locked_lane(base.composition.owner_id)
    if Job.objects.unfinished().filter(lane=lane).exists():
        if job := PictureJob.objects.filter(status__in=Job.UNFINISHED, lane=lane, **fields).first():
            return job
        waiting.check_room(lane)
    return _enqueue(PictureJob(**fields), lane)


def warm_for(revision: Revision) -> None:
    """Have the light worker, if there is one, prepare for edits while the owner is still looking at the picture."""
    if live_workers().filter(queue=Job.Queue.LIGHT).exists():
        # The lane may be full, or the picture just deleted.
        with suppress(RefusalError, IntegrityError):
            submit_once(revision, Job.Kind.WARM, {})


def _enqueue(job: PictureJob, lane: str) -> PictureJob:
    job.composition = job.background.composition
    enqueue_one(job, lane, _queue_for(job))
    return job


def _queue_for(job: PictureJob) -> Job.Queue:
    """Once a photo is analysed, the light worker gets the first try."""
    if job.kind == Job.Kind.EXPORT:
        assert job.base, "An export is of a revision."
        limit = _SMALL_QUICK_EXPORT if job.arguments["format"] in _QUICK_FORMATS else _SMALL_EXPORT
        pixels = job.base.content["width"] * job.base.content["height"]
        return Job.Queue.EXPORT if pixels <= limit else Job.Queue.LARGE
    if job.kind == Job.Kind.PREVIEW or job.background.analysis:
        return Job.Queue.LIGHT
    return Job.Queue.NETWORK
