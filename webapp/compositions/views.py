"""The pages."""

import secrets
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from compositor.compose import SILHOUETTE_NOTE
from compositor.document import MAX_SEED
from compositor.export import FORMATS
from compositor.methods import METHODS
from compositor.photo import MAX_BYTES, TOO_MANY_BYTES
from webapp.accounts.ownership import ensure_owner, owner_of
from webapp.compositions import queue, serving
from webapp.compositions.forms import BriefForm, UploadForm
from webapp.compositions.models import Composition, Job, Revision
from webapp.pool.models import Segment

PAGE = 24


def home(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        response = HttpResponse(status=303)
        response["Location"] = form.save(ensure_owner(request, response)).get_absolute_url()
        return response
    only_shapes = not Segment.objects.filter(silhouette=False).exists()
    context = {"form": form, "notice": only_shapes and SILHOUETTE_NOTE, "limit": MAX_BYTES, "too_big": TOO_MANY_BYTES}
    return render(request, "compositions/home.html", context, status=400 if form.errors else 200)


def gallery(request: HttpRequest) -> HttpResponse:
    owner = owner_of(request)
    work = owner.compositions.select_related("current") if owner else Composition.objects.none()
    return render(
        request, "compositions/gallery.html", {"page": Paginator(work, PAGE).get_page(request.GET.get("page"))}
    )


def detail(request: HttpRequest, id: UUID) -> HttpResponse:
    composition = _mine(request, id)
    job = composition.job
    composition.refresh_from_db()  # The job may have ended since the first read.
    brief = composition.current.document.brief.model_dump(mode="json") if composition.current else job.arguments
    context = {
        **_progress(composition),
        "revision": composition.current,
        "form": BriefForm(initial=brief),
        "alternatives": job.revisions.all() if job.kind == Job.Kind.TOP8 else None,
        "has_top8": METHODS[brief["method"]].ranked,
    }
    return render(request, "compositions/detail.html", context)


def progress(request: HttpRequest, id: UUID) -> HttpResponse:
    composition = _mine(request, id)
    if composition.job.pending:
        return render(request, "compositions/progress.html", _progress(composition))
    return HttpResponseClientRefresh()


@require_POST
def shuffle(request: HttpRequest, id: UUID) -> HttpResponse:
    return _recast(request, id, Job.Kind.COMPOSE, seed=1 + secrets.randbelow(MAX_SEED))


@require_POST
def top8(request: HttpRequest, id: UUID) -> HttpResponse:
    return _recast(request, id, Job.Kind.TOP8, seed=0)


@require_POST
def pick(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    revision = _my_revision(request, id, number)
    Composition.objects.filter(id=id).update(current=revision)
    return redirect(revision.composition)


@require_POST
@transaction.atomic
def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    Composition.objects.select_for_update().filter(id=_mine(request, id).id).get().delete()
    messages.success(request, "The photo and its pictures were deleted.")
    return redirect("gallery")


def before(request: HttpRequest, id: UUID) -> HttpResponseBase:
    return serving.picture(_mine(request, id).before)


def preview(request: HttpRequest, id: UUID, number: int) -> HttpResponseBase:
    return serving.picture(_my_revision(request, id, number).preview)


def download(request: HttpRequest, id: UUID, number: int, format: str) -> HttpResponseBase:
    """GET serves a full-size picture. POST has it rendered if need be, and is repeated by htmx until it is there."""
    revision = _my_revision(request, id, number)
    if format not in FORMATS:
        raise Http404
    if request.method != "POST":
        if not getattr(revision, format):
            raise Http404
        return serving.attachment(revision, format)
    context: dict[str, Any] = {"revision": revision, "format": format}
    if getattr(revision, format):
        response = render(request, "compositions/download.html", context)
        return trigger_client_event(response, "download", {"url": request.path})
    arguments = {"revision": number, "format": format}
    job = revision.composition.jobs.filter(kind=Job.Kind.EXPORT, arguments=arguments).order_by("id").last()
    if job is None or (job.status == Job.Status.FAILED and "waiting" not in request.POST):
        job = queue.submit(revision.composition, Job.Kind.EXPORT, arguments)
    return render(request, "compositions/download.html", {**context, "export": job})


def _recast(request: HttpRequest, id: UUID, kind: Job.Kind, seed: int) -> HttpResponse:
    composition = _mine(request, id)
    form = BriefForm(request.POST)
    if not form.is_valid():
        for name, errors in form.errors.items():
            messages.error(request, f"{form[name].label}: {errors[0]}")
    elif kind == Job.Kind.TOP8 and not METHODS[form.brief().method].ranked:
        messages.error(request, "That method has no top 8. Use Shuffle instead.")
    elif not composition.job.pending:
        queue.submit(composition, kind, {**form.brief().model_dump(mode="json"), "seed": seed})
    return redirect(composition)


def _progress(composition: Composition) -> dict[str, Any]:
    job = composition.job
    return {"composition": composition, "job": job, "stages": Job.Stage.labels, "at": Job.Stage.values.index(job.stage)}


def _mine(request: HttpRequest, id: UUID) -> Composition:
    return serving.owned(owner_of(request), id)


def _my_revision(request: HttpRequest, id: UUID, number: int) -> Revision:
    return get_object_or_404(_mine(request, id).revisions, id=number)
