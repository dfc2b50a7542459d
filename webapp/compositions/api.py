"""The HTTP API. docs/api.md describes it."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.urls import reverse
from ninja import NinjaAPI
from ninja.security import HttpBearer

from webapp.accounts.models import Owner, digest
from webapp.compositions import serving
from webapp.compositions.forms import UploadForm


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Owner | None:
        return Owner.objects.filter(token__digest=digest(token), user__is_active=True).first()


class ApiRequest(HttpRequest):
    auth: Owner


api = NinjaAPI(auth=TokenAuth(), urls_namespace="api", docs_url=None, openapi_url=None)


@api.post("/compositions")
def create(request: ApiRequest) -> HttpResponseBase:
    form = UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        return JsonResponse({"errors": form.errors}, status=400)
    return JsonResponse({"id": form.save(request.auth).id}, status=202)


@api.get("/compositions/{uuid:id}")
def read(request: ApiRequest, id: UUID) -> dict[str, Any]:
    composition = serving.owned(request.auth, id)
    job = composition.job
    composition.refresh_from_db()  # The job may have ended since the first read.
    answer = {"id": id, "status": job.status, "error": job.error or None, "people": [], "image": None}
    if revision := composition.current:
        answer |= {**revision.document.summary(), "image": reverse("api:image", args=[id])}
    return answer


@api.get("/compositions/{uuid:id}/image")
def image(request: ApiRequest, id: UUID) -> HttpResponseBase:
    revision = serving.owned(request.auth, id).current
    if revision is None:
        raise Http404
    return serving.picture(revision.jpg)
