"""What the API answers."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django import forms
from django.core.serializers.json import DjangoJSONEncoder
from django.urls import reverse
from pydantic import BaseModel, Field, field_serializer

from compositor.core.document import Document
from compositor.core.licences import Licence
from webapp.compositions.forms import CastField
from webapp.compositions.models import Composition
from webapp.jobs.queue import place_of


class FormError(Exception):
    def __init__(self, form: forms.Form) -> None:
        self.errors = form.errors


class Paging(BaseModel):
    limit: int = Field(24, ge=1, le=100)
    offset: int = Field(0, ge=0, le=10**9)

    @property
    def end(self) -> int:
        return self.offset + self.limit


class Placed(BaseModel):
    id: int
    segment: str
    box: tuple[float, float, float, float]
    foot: tuple[float, float]
    metres: float | None = Field(description="How tall they are when they stand.")
    tags: dict[str, str]
    source: str
    licence: Licence
    author: str


class Summary(BaseModel):
    id: UUID
    name: str
    created: datetime
    status: Literal["queued", "running", "done", "failed"]
    error: str | None
    place: int | None = Field(None, description="In the queue, while it waits: 1 is next.")
    revision: int | None = Field(None, description="Send it with each change, which is refused if it is out of date.")
    image: str | None = Field(None, description="The path of the full-size JPEG.")
    preview: str | None = None

    @field_serializer("created", when_used="json")
    def _to_the_millisecond(self, created: datetime) -> str:
        return DjangoJSONEncoder().default(created)


class State(Summary):
    background: str | None = Field(None, description="The path of the photo, at the preview's size.")
    width: int | None = None
    height: int | None = None
    people: list[Placed] = []
    cast_list: list[str] = Field([], description="Give it to another view, to keep the same people.")
    notes: list[str] = []
    licence: Licence | None = Field(None, description="The NC or ShareAlike licence that binds the picture, if any.")
    terms: str = Field("", description="What the people's licences require of the picture, besides credit.")
    attribution: str = ""
    can_undo: bool = False
    can_redo: bool = False
    document: Document | None = None


class Page(BaseModel):
    count: int
    items: list[Summary]


class Candidate(BaseModel):
    segment: str
    flip: bool
    image: str
    pose: str
    facing: str
    activity: str
    clothing: str
    light: str
    elevation: str
    carries: str
    source: str
    licence: Licence
    author: str


class Candidates(BaseModel):
    items: list[Candidate]
    more: bool


def state_of(composition: Composition) -> dict[str, Any]:
    id = composition.id
    job, revision = composition.progress()
    state = {"id": id, "name": composition.name, "created": composition.created}
    state |= {"status": job.status, "error": job.error or None, "place": place_of(job)}
    if revision is None:
        return state
    return state | {
        **revision.document.summary(),
        "revision": revision.pk,
        "image": reverse("api:export", args=[id, "jpg"]),
        "preview": reverse("api:preview", args=[id, revision.pk]),
        "background": reverse("api:background", args=[id, revision.background_id]),
        "can_undo": revision.undo_id is not None,
        "can_redo": revision.redo_id is not None,
        "document": revision.document,
    }


def multipart(form: type[forms.Form]) -> dict[str, Any]:
    """A form's fields, for the OpenAPI schema."""

    def describe(field: Any) -> dict[str, Any]:
        if isinstance(field, CastField):
            return {"type": "array", "items": {"type": "string"}, "description": "KEY=VALUE, such as pose=walking."}
        if isinstance(field, forms.ChoiceField):
            choice = {"type": "string", "enum": list(dict(field.choices))}  # type: ignore[arg-type]
            return {"type": "array", "items": choice} if isinstance(field, forms.MultipleChoiceField) else choice
        if isinstance(field, forms.FloatField):
            return {"type": "number"}
        if isinstance(field, forms.IntegerField):
            return {"type": "integer", "minimum": field.min_value, "maximum": field.max_value}
        if isinstance(field, forms.CharField):
            return {"type": "string"}
        return {"type": "string", "format": "binary"} if isinstance(field, forms.FileField) else {"type": "boolean"}

    schema = {
        "type": "object",
        "properties": {name: describe(field) for name, field in form.base_fields.items()},
        "required": [name for name, field in form.base_fields.items() if field.required],
    }
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
