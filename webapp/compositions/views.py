"""The pages."""

import secrets
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from compositor.compose import SILHOUETTE_NOTE
from compositor.core.document import MAX_SEED
from compositor.core.photo import MAX_BYTES, TOO_MANY_BYTES
from compositor.methods import METHODS
from compositor.who.wanted import FILTERS
from webapp.accounts.limits import admit
from webapp.accounts.ownership import ensure_owner, owner_of
from webapp.compositions import serving
from webapp.compositions.forms import BriefForm, UploadForm
from webapp.compositions.known import KnownForm
from webapp.compositions.models import Composition
from webapp.compositions.submitting import STALE, submit, warm_for
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.models import Segment

PAGE = 24
_FIRST_FILTERS = ("pose", "facing", "clothing")


def home(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        client = form.admit(request, owner_of(request))
        response = HttpResponse(status=303)
        response["Location"] = form.save(ensure_owner(request, response), client).get_absolute_url()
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
    job, revision = composition.progress()
    brief = job.brief
    if revision:
        document = revision.document
        brief = document.brief
        if revision.made_by_id != job.pk:
            brief = brief.but(people=len(document.people) or brief.people)
    context = {
        **_progress(composition),
        "revision": revision,
        "form": BriefForm.showing(brief),
        "alternatives": revision.siblings() if revision else [],
        "has_top8": METHODS[brief.method].ranked,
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
    composition = _mine(request, id)
    chosen = get_object_or_404(composition.revisions, id=number)
    if not Composition.objects.filter(id=id, current__in=chosen.siblings()).update(current=chosen):
        messages.error(request, STALE)
    return redirect(composition)


@require_POST
def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    _mine(request, id).remove()
    messages.success(request, "The photo and its pictures were deleted.")
    return redirect("gallery")


def editor(request: HttpRequest, id: UUID) -> HttpResponse:
    composition = _mine(request, id)
    if composition.current is None:
        return redirect(composition)
    warm_for(composition.current)
    context = {
        "composition": composition,
        "filters": [(tag, FILTERS[tag]) for tag in _FIRST_FILTERS],
        "more_filters": [(tag, values) for tag, values in FILTERS.items() if tag not in _FIRST_FILTERS],
        "form": BriefForm(),
        "known_form": KnownForm(),
    }
    return render(request, "compositions/editor.html", context)


def _recast(request: HttpRequest, id: UUID, kind: Job.Kind, seed: int) -> HttpResponse:
    composition = _mine(request, id)
    form = BriefForm(request.POST)
    if not form.is_valid():
        for name, errors in form.errors.items():
            messages.error(request, f"{form[name].label}: {errors[0]}")
    elif kind == Job.Kind.TOP8 and not METHODS[form.brief().method].ranked:
        messages.error(request, "That method has no top 8. Use Shuffle instead.")
    elif request.POST.get("revision", "") != str(composition.current_id or ""):
        messages.error(request, STALE)
    elif not composition.job.pending:
        arguments = form.brief().but(seed=seed).model_dump(mode="json")
        if composition.current is None and "known" in composition.job.arguments:
            arguments["known"] = composition.job.arguments["known"]
        client = admit(request, composition.owner, files=0)
        submit(composition.background, composition.current, kind, arguments, client)
    return redirect(composition)


def _progress(composition: Composition) -> dict[str, Any]:
    job = composition.job
    place = queue.place_of(job)
    stages = {"stages": Job.Stage.labels, "at": Job.Stage.values.index(job.stage)}
    return {"composition": composition, "job": job, "place": place, "pause": _pause(job, place or 1), **stages}


def _pause(job: Job, place: int) -> int:
    """Milliseconds until the page asks again. Those far back in a slow queue ask seldom, so a crowd costs little."""
    waited = 1000 * (timezone.now() - job.created).total_seconds()
    return round(min(place * min(max(waited / 20, 50), 250), 5000))


def _mine(request: HttpRequest, id: UUID) -> Composition:
    return serving.owned(owner_of(request), id)
