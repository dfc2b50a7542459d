"""The pages for the common pool, which are for staff, and the same pages for each owner's private people."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from compositor.people.tags import CHOICES
from webapp.accounts.limits import MAX_BATCH_BYTES
from webapp.accounts.models import Owner
from webapp.accounts.ownership import ensure_owner, owner_of, staff_only
from webapp.errors import RefusalError
from webapp.pool import archive, growing, intake
from webapp.pool.coverage import ENOUGH, coverage
from webapp.pool.forms import GrowForm, ImportForm, ReviewFilter
from webapp.pool.models import LICENCES, Import, Segment
from webapp.pool.purge import purge as purge_segment
from webapp.responses import download

PAGE = 48
_REPORTED = 500
_EDITABLE = CHOICES | {"licence": tuple(value for value, _ in LICENCES)}


@never_cache
def review(request: HttpRequest, common: bool) -> HttpResponse:
    owner = owner_of(request)
    if common:
        scope = Segment.objects.common()
    else:
        scope = Segment.objects.filter(owner=owner) if owner else Segment.objects.none()
    filters = ReviewFilter(request.GET)
    found = filters.apply(scope)
    start = filters.cleaned_data.get("start") or 0
    total = found.order_by().values("id").count()
    context = {
        "common": common,
        "filters": filters,
        "segments": found[start : start + PAGE],
        "counts": dict(scope.values_list("status").annotate(Count("id")).order_by()),
        "total": total,
        "previous": max(start - PAGE, 0) if start else None,
        "next": start + PAGE if start + PAGE < total else None,
        "editable": _EDITABLE,
    }
    return render(request, "pool/review.html", context)


def add(request: HttpRequest, common: bool) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        form.admit(request, owner_of(request))
        response = HttpResponse(status=303)
        response["Location"] = form.save(ensure_owner(request, response), common).get_absolute_url()
        return response
    owner = owner_of(request)
    if common:
        earlier = Import.objects.filter(owner=None)
    else:
        earlier = Import.objects.filter(owner=owner) if owner else Import.objects.none()
    context = {"common": common, "form": form, "imports": list(map(intake.progress, earlier[:20]))}
    return render(request, "pool/add.html", context | {"limit": MAX_BATCH_BYTES}, status=400 if form.errors else 200)


def report(request: HttpRequest, id: UUID) -> HttpResponse:
    batch = import_for(owner_of(request), id)
    if request.method == "POST":
        action = request.POST.get("action", "")
        if action == "discard":
            intake.discard(batch)
            return redirect("add_people" if batch.owner_id else "add_to_pool")
        if action == "cancel":
            intake.cancel(batch)
        elif action == "resume":
            intake.resume(batch)
        return redirect(batch)
    skipped = list(intake.skipped(batch))
    context = {"batch": batch, "common": not batch.owner_id, "state": intake.progress(batch)}
    return render(request, "pool/report.html", context | {"skipped": skipped[:_REPORTED], "more": skipped[_REPORTED:]})


@never_cache
def segment(request: HttpRequest, key: str) -> HttpResponse:
    one = segment_for(owner_of(request), key)
    values = one.tags | {"licence": one.licence}
    context: dict[str, Any] = {"segment": one, "common": not one.owner_id, "history": one.changes.all()[:50]}
    context["choices"] = [(name, options, values[name]) for name, options in _EDITABLE.items()]
    return render(request, "pool/segment.html", context)


@require_POST
def purge(request: HttpRequest, key: str) -> HttpResponse:
    one = segment_for(owner := owner_of(request), key)
    purge_segment(one, str(owner))
    messages.success(request, "The person was deleted, and taken out of every picture.")
    return redirect("people" if one.owner_id else "pool")


@staff_only
def overview(request: HttpRequest) -> HttpResponse:
    swapped = Segment.objects.common().filter(swapped_out__gt=0).order_by("-swapped_out")[:12]
    context = {"common": True, "axes": coverage(), "enough": ENOUGH, "swapped": swapped}
    return render(request, "pool/coverage.html", context)


@staff_only
def grow(request: HttpRequest) -> HttpResponse:
    """GET gives the time and disk for a size, and POST starts growing to it."""
    form = GrowForm(request.POST if request.method == "POST" else request.GET or {"to": growing.suggested_size()})
    plan = growing.Plan.to(form.cleaned_data["to"]) if form.is_valid() else None
    if plan and request.method == "POST":
        try:
            return redirect(growing.start(plan, str(owner_of(request))))
        except RefusalError as error:
            form.add_error(None, str(error))
    context = {"common": True, "form": form, "plan": plan, "earlier": growing.unfinished()}
    return render(request, "pool/grow.html", context, status=400 if form.errors and request.method == "POST" else 200)


@staff_only
def export(request: HttpRequest) -> FileResponse:
    return download("passerby-pool.zip", archive.write)


def segment_for(owner: Owner | None, key: str) -> Segment:
    """The segment with this key, if this owner may curate it. Otherwise raises Http404."""
    if owner is None or "\0" in key:
        raise Http404
    return get_object_or_404(Segment.objects.curated_by(owner).select_related("photo"), key=key)


def imports_for(owner: Owner) -> QuerySet[Import]:
    return Import.objects.filter(Q(owner=owner) | Q(owner=None) if owner.is_staff else Q(owner=owner))


def import_for(owner: Owner | None, id: UUID) -> Import:
    if owner is None:
        raise Http404
    return get_object_or_404(imports_for(owner), id=id)
