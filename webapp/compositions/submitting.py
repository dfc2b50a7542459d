"""Queues the jobs that work on a picture."""

from typing import Any

from webapp.compositions.models import Background, PictureJob, Revision
from webapp.jobs.models import Job
from webapp.jobs.queue import enqueue_one

STALE = "This picture was changed in another tab or program, so this change was not made."
_QUEUES = {Job.Kind.EXPORT: Job.Queue.EXPORT, Job.Kind.PREVIEW: Job.Queue.LIGHT}


def submit(
    background: Background, base: Revision | None, kind: Job.Kind, arguments: dict[str, Any], client: str = ""
) -> PictureJob:
    """Queue work on a picture. Once the photo is analysed, the light worker gets the first try."""
    queue = _QUEUES.get(kind, Job.Queue.LIGHT if background.analysis else Job.Queue.NETWORK)
    composition = background.composition
    job = PictureJob(
        composition=composition, background=background, base=base, kind=kind, arguments=arguments, client=client
    )
    # Only new photos take turns by owner, so that an edit never waits behind its owner's own batch.
    enqueue_one(job, "" if base else f"owner {composition.owner_id}", queue)
    return job
