"""What holds for every request: its size, the content policy, and clear answers to refusals."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from compositor.core.photo import MAX_BYTES, TOO_MANY_BYTES
from webapp.accounts.limits import MAX_BATCH_BYTES
from webapp.accounts.ownership import owner_of
from webapp.errors import DISK_FULL, RefusalError, is_disk_full

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_BATCHES = ("/api/imports", "/people/add", "/pool/add", "/studies/")
_OTHER_FIELDS = 100_000

logger = logging.getLogger(__name__)


class Guard:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._oversized(request) or self.get_response(request)
        response["Content-Security-Policy"] = POLICY
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, RefusalError):
            return _refusal(request, str(error), error.status)
        if is_disk_full(error):
            logger.error("The disk is full.")
            return _refusal(request, DISK_FULL, 507)
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("Postgres does not answer: %s", error)
            return _refusal(request, "The database does not answer. Try again in a moment.", 503)
        return None

    def _oversized(self, request: HttpRequest) -> HttpResponse | None:
        """Answers from the Content-Length header, before any of the body is read."""
        header = request.headers.get("Content-Length", "")
        length = int(header) - _OTHER_FIELDS if header.isdecimal() else 0
        if length <= MAX_BYTES:
            return None
        if not request.path.startswith(_BATCHES):
            if request.path.startswith("/api/"):
                return JsonResponse({"errors": {"photo": [TOO_MANY_BYTES]}}, status=413)
            return _refusal(request, f"{TOO_MANY_BYTES} Save a smaller copy and try again.", 413)
        if length > MAX_BATCH_BYTES:
            return _refusal(request, "The files come to more than 1 GB. Send them in parts.", 413)
        known = "Authorization" in request.headers or owner_of(request)
        return None if known else _refusal(request, "A first upload may have 60 MB. Send less, or sign up.", 413)


def _refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/") or request.content_type == "application/json":
        return JsonResponse({"detail": message}, status=status)
    # Without the request, so that the page needs no database.
    return HttpResponse(render_to_string("refused.html", {"message": message, "plain": True}), status=status)
