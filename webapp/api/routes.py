"""Joins the routers, and turns errors into answers."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import ValidationError

from compositor.editing.context import EditError
from webapp.api import compositions, editing, people, pictures
from webapp.api.access import Token, browser
from webapp.api.schemas import FormError

api = NinjaAPI(title="Passerby", auth=[Token(), browser], urls_namespace="api", docs=Swagger({"validatorUrl": None}))
for module in (compositions, editing, people, pictures):
    api.add_router("", module.router)


@api.exception_handler(FormError)
def _bad_form(request: HttpRequest, error: FormError) -> HttpResponse:
    return JsonResponse({"errors": error.errors}, status=400)


@api.exception_handler(ValidationError)
def _bad_value(request: HttpRequest, error: ValidationError) -> HttpResponse:
    errors = defaultdict(list)
    for problem in error.errors:
        errors[".".join(str(part) for part in problem["loc"][1:] if part != "body")].append(problem["msg"])
    return JsonResponse({"errors": errors}, status=400)


@api.exception_handler(EditError)
def _refused(request: HttpRequest, error: EditError) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=422)
