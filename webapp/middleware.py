"""What holds for every request: its size, the content and cache policies, clear refusals, and waiting for jobs."""

import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict

from compositor.core.photo import MAX_BYTES, TOO_MANY_BYTES
from webapp.accounts.limits import MAX_BATCH_BYTES
from webapp.accounts.ownership import owner_of
from webapp.errors import DISK_FULL, NO_DATABASE, RefusalError, is_disk_full
from webapp.jobs import queue
from webapp.jobs.waiting import Pending
from webapp.responses import refusal

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PENDING = "passerby.pending"
"""The key, in the ASGI scope, of the `Pending` that a view raised."""
ENDED = "passerby.ended"
"""The key under which `webapp.asgi` hands it back, once the wait is over."""

_BATCH_PATHS = ("/api/imports", "/people/add", "/pool/add", "/studies/")
_OTHER_FIELDS_BYTES = 100_000

logger = logging.getLogger(__name__)


class Guard:
    """Refuses oversized requests, answers the errors that any view may raise, and sets the policy headers."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._oversized(request) or self.get_response(request)
        if response.status_code == 405:
            allowed = response["Allow"]
            response = refusal(request, f"This address takes {allowed} requests, and not {request.method}.", 405)
            response["Allow"] = allowed
        response["Content-Security-Policy"] = POLICY
        # Without this, a browser's Back button shows a page or a state from before the latest change.
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, RefusalError):
            return refusal(request, str(error), error.status)
        if is_disk_full(error):
            logger.error("The disk is full.")
            return refusal(request, DISK_FULL, 507)
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("Postgres does not answer: %s", error)
            return refusal(request, NO_DATABASE, 503)
        return None

    def _oversized(self, request: HttpRequest) -> HttpResponse | None:
        """Answers from the Content-Length header, before any of the body is read."""
        header = request.headers.get("Content-Length", "")
        length = int(header) - _OTHER_FIELDS_BYTES if header.isdecimal() else 0
        if length <= MAX_BYTES:
            return None
        if not request.path.startswith(_BATCH_PATHS):
            if request.path.startswith("/api/"):
                return JsonResponse({"errors": {"photo": [TOO_MANY_BYTES]}}, status=413)
            return refusal(request, f"{TOO_MANY_BYTES} Save a smaller copy and try again.", 413)
        if length > MAX_BATCH_BYTES:
            return refusal(request, "The files come to more than 1 GB. Send them in parts.", 413)
        known = "Authorization" in request.headers or owner_of(request)
        return None if known else refusal(request, "A first upload may have 60 MB. Send less, or sign up.", 413)


class WaitForJobs:
    """Answers a request whose view raised `Pending`. It must come last, since it changes which view is called."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if scope := request.META.get("asgi.scope"):
            return self._resume(request, scope[ENDED]) if ENDED in scope else self.get_response(request)
        response = self.get_response(request)
        while pending := request.META.pop(PENDING, None):
            try:
                queue.wait(pending.job)
            except RefusalError as error:
                pending.refusal = error
            response = self._resume(request, pending)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """The response is a stand-in, which is never sent."""
        if not isinstance(error, Pending):
            return None
        # A traceback would keep the view's variables, such as decoded pictures, for the length of the wait.
        error.__context__ = None
        request.META.get("asgi.scope", request.META)[PENDING] = error.with_traceback(None)
        return HttpResponse(status=202)

    def _resume(self, request: HttpRequest, ended: Pending) -> HttpResponse:
        try:
            ended.clean_up()
        except (OperationalError, InterfaceError) as error:
            logger.warning("Could not clean up after job %s: %s", ended.job.pk, error)
        if ended.refusal:
            return refusal(request, str(ended.refusal), ended.refusal.status)
        if ended.then:
            target = urlsplit(ended.then)
            request.method = "GET"
            request.path = request.path_info = target.path
            request.GET = QueryDict(target.query)
        return self.get_response(request)
