"""Create, read, list and delete."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from ninja import Query, Router, Status
from pydantic import BaseModel

from webapp.api.access import Request
from webapp.api.schemas import FormError, Page, Paging, State, multipart, state_of
from webapp.compositions.forms import UploadForm
from webapp.compositions.serving import owned

router = Router(tags=["Compositions"])


class Created(BaseModel):
    id: UUID


@router.post("/compositions", response={202: Created}, openapi_extra=multipart(UploadForm))
def create(request: Request) -> Status:
    """Queue a photo. Read the composition until its status is `done` or `failed`."""
    form = UploadForm(request.POST, request.FILES)
    if not form.is_valid():
        raise FormError(form)
    return Status(202, {"id": form.save(request.auth, form.admit(request, request.auth)).id})


@router.get("/compositions", response=Page, summary="List")
def index(request: Request, page: Query[Paging]) -> dict[str, Any]:
    """Your compositions, newest first."""
    work = request.auth.compositions
    return {"count": work.count(), "items": [state_of(item) for item in work.all()[page.offset : page.end]]}


@router.get("/compositions/{uuid:id}", response=State)
def read(request: Request, id: UUID) -> HttpResponse:
    # Every edit ends here, and pydantic writes a crowd's document several times faster than the `json` module.
    state = State(**state_of(owned(request.auth, id)))
    return HttpResponse(state.model_dump_json(), content_type="application/json; charset=utf-8")


@router.delete("/compositions/{uuid:id}", response={204: None})
def delete(request: Request, id: UUID) -> Status:
    """Delete a composition, with its photos and every picture made from them."""
    owned(request.auth, id).remove()
    return Status(204, None)
