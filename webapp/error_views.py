"""Answers for the errors that Django itself finds: a page for a browser, and JSON for a program."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.views import defaults

from webapp.errors import EXPIRED_PAGE, OUR_FAULT
from webapp.responses import refusal, wants_json

_BAD_REQUESTS = {
    DisallowedHost: "The site does not answer to this host name. Its admin can set PASSERBY_PUBLIC_URL.",
    MultiPartParserError: "The upload cannot be read. If a file has a very long name, shorten it and try again.",
    RequestDataTooBig: "The request has too much text. Send it in smaller parts.",
    TooManyFieldsSent: "The request has too many fields. Send it in smaller parts.",
    TooManyFilesSent: f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time, or put them in a ZIP.",
}


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, _BAD_REQUESTS.get(type(exception), "The request cannot be read."), 400)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, "Your account may not do this. Ask the site's admin.", 403)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, EXPIRED_PAGE, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if wants_json(request):
        return refusal(request, "There is nothing at this address. /api/docs lists the routes.", 404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, OUR_FAULT, 500) if wants_json(request) else defaults.server_error(request)
