"""Changes to a composition. Each answers once it is saved and previewed, or has changed nothing."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Any, NoReturn
from uuid import UUID

from django import forms
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from ninja import Query, Router
from ninja.errors import ValidationError
from pydantic import BaseModel, Field

from compositor.analysis.scene import NeedsNetworksError
from compositor.core.document import Cast
from compositor.core.known import Known
from compositor.editing import AnyEdit
from compositor.editing.candidates import candidates
from compositor.editing.context import EditContext, EditError, analysed, person_in
from compositor.who.wanted import FILTERS, parsed_cast, tag_values
from webapp.accounts.limits import admit, check_storage
from webapp.api.access import Request, revision_of
from webapp.api.schemas import Candidates, FormError, Paging, State, multipart, state_of
from webapp.compositions.forms import PhotoForm
from webapp.compositions.known import KnownForm, delete_uploads
from webapp.compositions.models import Background, Composition, Revision
from webapp.compositions.submitting import STALE, submit_once
from webapp.errors import RefusalError
from webapp.jobs.models import Job
from webapp.jobs.waiting import Pending
from webapp.pool.database import DatabasePool
from webapp.pool.files import read_cutout

router = Router(tags=["Editing"])
_JUST_NOW = timedelta(minutes=1)
_TAG_PARAMETERS = [
    {"in": "query", "name": name, "schema": {"type": "array", "items": {"type": "string", "enum": list(values)}}}
    for name, values in FILTERS.items()
]


class Change(BaseModel):
    revision: int = Field(description="The revision that you last saw.")


class Edits(Change):
    edits: list[AnyEdit] = Field(max_length=50)


class CandidatePaging(Paging):
    limit: int = Field(9, ge=1, le=100)


class ChangeForm(forms.Form):
    revision = forms.IntegerField(min_value=0, max_value=2**53)


class BackgroundForm(ChangeForm, PhotoForm):
    pass


class TellingForm(ChangeForm, KnownForm):
    forget = forms.MultipleChoiceField(choices=[(name, name) for name in Known.model_fields], required=False)


@router.post("/compositions/{uuid:id}/edits", response=State)
def edit(request: Request, id: UUID, body: Edits) -> NoReturn:
    """Make all of these edits, as one step of undo, or none."""
    base = _current(request, id, body.revision)
    check_storage(request.auth)
    _change(base, Job.Kind.EDIT, body.model_dump(mode="json", include={"edits"}))


@router.post("/compositions/{uuid:id}/undo", response=State)
@transaction.atomic
def undo(request: Request, id: UUID, body: Change) -> dict[str, Any]:
    base = _current(request, id, body.revision)
    _step(base, base.undo_id, "undo")
    base.composition.revisions.filter(id=base.undo_id).update(redo=base)  # type: ignore[misc]
    return state_of(base.composition)


@router.post("/compositions/{uuid:id}/redo", response=State)
def redo(request: Request, id: UUID, body: Change) -> dict[str, Any]:
    base = _current(request, id, body.revision)
    _step(base, base.redo_id, "redo")
    return state_of(base.composition)


@router.post("/compositions/{uuid:id}/background", response=State, openapi_extra=multipart(BackgroundForm))
def swap_background(request: Request, id: UUID) -> NoReturn:
    """Keep the people, and put a new picture of the same view behind them."""
    revision_of(request, id)
    form = BackgroundForm(request.POST, request.FILES)
    if not form.is_valid():
        raise FormError(form)
    base = _current(request, id, form.cleaned_data["revision"])
    uploaded_bytes = form.cleaned_data["photo"].size
    admit(request, request.auth, size=uploaded_bytes)
    background = form.add_to(base.composition)

    def discard() -> None:
        # A wait that lost Postgres fails even if its job was saved.
        if not base.composition.revisions.filter(background=background).exists():
            base.composition.grow(-uploaded_bytes)
            background.delete()

    _change(base, Job.Kind.BACKGROUND, {}, discard, background)


@router.post("/compositions/{uuid:id}/known", response=State, openapi_extra=multipart(TellingForm))
def tell(request: Request, id: UUID) -> NoReturn:
    """Say what the renderer knows. What is left out stays as it is, unless `forget` names it. Everybody resizes."""
    revision_of(request, id)
    form = TellingForm(request.POST, request.FILES)
    if not form.is_valid():
        raise FormError(form)
    base = _current(request, id, form.cleaned_data["revision"])
    if form.pass_bytes:
        admit(request, request.auth, size=form.pass_bytes)
    else:
        check_storage(request.auth)
    changes = dict.fromkeys(form.cleaned_data["forget"]) | form.stored_changes(base.composition)
    discard = partial(delete_uploads, changes, base.composition)
    _change(base, Job.Kind.EDIT, {"edits": [], "known": changes}, discard)


@router.get(
    "/compositions/{uuid:id}/people/{int:person}/candidates",
    response=Candidates,
    summary="Candidates",
    openapi_extra={"parameters": _TAG_PARAMETERS},
)
def list_candidates(request: Request, id: UUID, person: int, page: Query[CandidatePaging]) -> dict[str, Any]:
    """Who else could take this person's place, best first. Any tag filters them, and may be given more than once."""
    revision = revision_of(request, id)
    wanted = _wanted_tags(request)
    ranking = candidates(revision.document, context_for(revision), person_in(revision.document, person), wanted)
    placements = list(islice(ranking, page.end + 1))
    items = [
        {
            "segment": placement.candidate.segment,
            "flip": placement.flip,
            "image": reverse("api:segment", args=[placement.candidate.segment]),
            **dict(tag_values(placement.candidate.tags)),
            "facing": {-1: "left", 1: "right"}.get(placement.heading, placement.candidate.tags.facing),
            **placement.candidate.credit.model_dump(),
        }
        for placement in placements[page.offset : page.end]
    ]
    return {"items": items, "more": len(placements) > page.end}


def context_for(revision: Revision) -> EditContext:
    """A context that can only be read. Raises `Pending` if newer weights have outdated the stored analysis."""
    background = revision.background
    try:
        scene = background.scene(None)
        scene.know(revision.document.known, read_cutout)
        analysed(scene)
    except NeedsNetworksError:
        # An empty list of edits makes a worker analyse the photo again.
        renewal: dict[str, Any] = {"edits": []}
        done = revision.composition.jobs.filter(status=Job.Status.DONE, base=revision, arguments=renewal)
        if done.filter(finished__gt=timezone.now() - _JUST_NOW).exists():
            raise RefusalError("The site and its workers run different versions. Tell its admin.", 503) from None
        raise Pending(submit_once(revision, Job.Kind.EDIT, renewal)) from None
    return EditContext(scene, DatabasePool(revision.composition.owner_id), background.photo)


def _wanted_tags(request: Request) -> Cast:
    wanted: Cast = {}
    for name, values in request.GET.lists():
        if name not in CandidatePaging.model_fields:
            try:
                wanted |= parsed_cast(f"{name}={value}" for value in values)
            except ValueError as error:
                raise ValidationError([{"loc": ("query", name), "msg": str(error)}]) from error
    return wanted


def _current(request: Request, id: UUID, seen: int) -> Revision:
    revision = revision_of(request, id)
    if revision.pk != seen:
        raise RefusalError(STALE, 409)
    return revision


def _change(
    base: Revision,
    kind: Job.Kind,
    arguments: dict[str, Any],
    discard: Callable[[], None] = lambda: None,
    background: Background | None = None,
) -> NoReturn:
    """Wait for a job, and answer with the new state. `discard` deletes its uploads if it is refused or fails."""
    try:
        job = submit_once(base, kind, arguments, background)
    except RefusalError:
        discard()
        raise
    raise Pending(job, then=reverse("api:read", args=[base.composition_id]), on_failure=discard)


def _step(base: Revision, to: int | None, name: str) -> None:
    if to is None:
        raise EditError(f"There is nothing to {name}.")
    if not Composition.objects.filter(id=base.composition_id, current=base).update(current=to):
        raise RefusalError(STALE, 409)
