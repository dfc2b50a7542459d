from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from compositor.photo import MAX_BYTES, TOO_MANY_BYTES

View = Callable[[HttpRequest], HttpResponse]
_OTHER_FIELDS = 100_000


def refuse_oversized(get_response: View) -> View:
    """Answer from the Content-Length header, before any of the body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) <= MAX_BYTES + _OTHER_FIELDS:
            return get_response(request)
        if request.path.startswith("/api/"):
            return JsonResponse({"errors": {"photo": [TOO_MANY_BYTES]}}, status=413)
        return render(request, "413.html", {"message": TOO_MANY_BYTES}, status=413)

    return middleware
