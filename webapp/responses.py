"""Refusals, and file responses that shared caches must not keep."""

import io
import tempfile
from collections.abc import Callable
from typing import IO, Any

from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

_BLOCK_BYTES = 2**20
"""Each block passes from Django's thread to the server's, which is slow in Django's usual 4 kB."""


def wants_json(request: HttpRequest) -> bool:
    """True for programs and scripts. False for a browser that opens a page, or follows a link into the API."""
    if request.headers.get("Sec-Fetch-Mode") == "navigate":
        return False
    return request.path.startswith("/api/") or request.content_type == "application/json"


def refusal(request: HttpRequest, message: str, status: int) -> HttpResponse:
    """The message, as `{"detail": message}` or as a page."""
    if wants_json(request):
        return JsonResponse({"detail": message}, status=status)
    # Without the request, so that the page needs no database.
    return HttpResponse(render_to_string("refused.html", {"message": message, "plain": True}), status=status)


def private(file: IO[bytes], as_attachment: bool = False, **options: Any) -> FileResponse:
    """An open file, which the response closes. `options` are those of `FileResponse`."""
    caching = "no-store" if as_attachment else "private, no-cache"
    response = FileResponse(file, as_attachment=as_attachment, headers={"Cache-Control": caching}, **options)
    response.block_size = _BLOCK_BYTES
    return response


def served(content: bytes, kind: str) -> FileResponse:
    """Bytes of the media type `kind`."""
    return private(io.BytesIO(content), content_type=kind)


def download(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    """An attachment that `write` fills. It is kept on disk, since it may be too large for memory."""
    content = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write(content)
    content.seek(0)
    return private(content, as_attachment=True, filename=name)
