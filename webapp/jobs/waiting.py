"""How a request waits for a job without holding a thread.

A view queues the job and raises `Pending`. `webapp.asgi` waits until the job has ended, and passes the request to
Django again, where the middleware turns it into a GET of the result. The caller sees one request and one answer.
"""

from collections.abc import Callable

from django.conf import settings

from webapp import locks
from webapp.errors import RefusalError
from webapp.jobs.models import Job


class Pending(Exception):
    """Raised by a view whose answer needs `job`.

    Once the job is done, the answer is that of a GET of `then`, a path with an optional query. By default the request
    is repeated, so only a GET may leave it out. If the job fails, the answer is its error. Before either answer,
    `on_success` or `on_failure` is called.
    """

    def __init__(
        self,
        job: Job,
        then: str = "",
        on_success: Callable[[], object] | None = None,
        on_failure: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(f"Waiting for job {job.pk}.")
        self.job = job
        self.then = then
        self.on_success = on_success
        self.on_failure = on_failure
        self.refusal: RefusalError | None = None
        """Set if the wait ends in an error."""

    def clean_up(self) -> None:
        if callback := self.on_failure if self.refusal else self.on_success:
            callback()


def locked_lane(owner_id: int) -> str:
    """The lane of the jobs that this owner's requests wait for, locked until the transaction ends."""
    lane = f"requests of {owner_id}"
    locks.lock(lane)
    return lane


def check_room(lane: str) -> None:
    """Refuse one more job in a lane that is full."""
    limit = settings.LIMITS["WAITING"]
    if Job.objects.unfinished().filter(lane=lane).count() >= limit:
        raise RefusalError(f"You have {limit} edits or exports waiting. Let some finish first.", 429)
