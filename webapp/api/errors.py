"""Turns the API's errors into answers, and lists them in its schema."""

from collections import defaultdict
from json import JSONDecodeError
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel, Field

from compositor.editing.context import EditError
from webapp.api.schemas import FormError
from webapp.responses import refusal, wants_json


class Problem(BaseModel):
    """An error has one of these fields."""

    detail: str = Field("", description="What went wrong, in words for the user.")
    errors: dict[str, list[str]] = Field({}, description="The same, for each field that is wrong.")


_ANY_ROUTE = {
    400: "A wrong field, or a request that cannot be read",
    401: "No token, or an unknown one",
    404: "No such thing, or another owner's",
    503: "A worker or the database is down, or the workers are too busy",
}
_CHANGES = {
    403: "Only staff may, or the page that sent it has expired",
    413: "The request is too large, or your storage is full",
}
_CHANGES_AND_RENDERS = {
    409: "A stale revision, or no picture yet",
    422: "A change or export that cannot be made",
    429: "Past a limit on uploads or waiting jobs",
    507: "The server's disk is full",
}


def document(schema: dict[str, Any]) -> None:
    """Add the error statuses to each route of an OpenAPI schema."""
    schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for methods in schema["paths"].values():
        for method, operation in methods.items():
            statuses = dict(_ANY_ROUTE)
            if method != "get":
                statuses |= _CHANGES
            if method == "post" or "Pictures" in operation["tags"] or "Editing" in operation["tags"]:
                statuses |= _CHANGES_AND_RENDERS
            for status, meaning in sorted(statuses.items()):
                operation["responses"][status] = {"description": meaning, "content": content}


def add_handlers(api: NinjaAPI) -> None:
    @api.exception_handler(FormError)
    def bad_form(request: HttpRequest, error: FormError) -> HttpResponse:
        return JsonResponse({"errors": error.errors}, status=400)

    @api.exception_handler(ValidationError)
    def bad_value(request: HttpRequest, error: ValidationError) -> HttpResponse:
        errors = defaultdict(list)
        for problem in error.errors:
            field = ".".join(str(part) for part in problem["loc"][1:] if part != "body")
            errors[field].append(problem["msg"].removeprefix("Value error, "))
        if wants_json(request):
            return JsonResponse({"errors": errors}, status=400)
        return refusal(request, " ".join(message for messages in errors.values() for message in messages), 400)

    @api.exception_handler(EditError)
    def bad_edit(request: HttpRequest, error: EditError) -> HttpResponse:
        return refusal(request, str(error), 422)

    @api.exception_handler(AuthenticationError)
    def unknown_caller(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
        if "Authorization" in request.headers:
            message = "This token is unknown or was revoked. Send a valid one as “Authorization: Bearer TOKEN”."
        else:
            message = "You are not logged in. Log in and reload the page, or send an API token."
        response = refusal(request, message, 401)
        response["WWW-Authenticate"] = "Bearer"
        return response

    @api.exception_handler(Http404)
    def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
        return refusal(request, "There is nothing of yours at this address. It may have been deleted.", 404)

    @api.exception_handler(HttpError)
    def refused(request: HttpRequest, error: HttpError) -> HttpResponse:
        """django-ninja gives one message for whatever stopped it from reading the body."""
        message = str(error)
        if isinstance(error.__cause__, JSONDecodeError | UnicodeDecodeError):
            message = "The request's body is not valid JSON."
        elif isinstance(error.__cause__, RequestDataTooBig):
            message = "The request has too much text. Send it in smaller parts."
        return refusal(request, message, error.status_code)
