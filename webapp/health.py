from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from kombu.exceptions import OperationalError

from webapp.jobs.models import Job
from webapp.jobs.queue import celery, live_workers
from webapp.pool.models import Segment


def obstacle() -> str | None:
    """Why a job could not be served now, if anything stands in the way."""
    try:
        alive = set(live_workers().values_list("queue", flat=True))
        if not Segment.objects.filter(status=Segment.Status.APPROVED).exists():
            return "The pool is empty."
        with celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except DatabaseError:
        return "Postgres does not answer."
    except OperationalError:
        return "Redis does not answer."
    missing = [queue.label.lower() for queue in Job.Queue if queue not in alive]
    return f"The {missing[0]} worker is not ready." if missing else None


def healthz(request: HttpRequest) -> HttpResponse:
    problem = obstacle()
    return HttpResponse(problem or "ok", content_type="text/plain", status=503 if problem else 200)
