"""The researcher's pages."""

import secrets
from copy import copy
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms import BaseForm
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from webapp.errors import RefusalError
from webapp.responses import private
from webapp.studies import exports, plan, sessions, setup
from webapp.studies.arriving import with_cookie
from webapp.studies.forms import PROTOCOL, RECRUITING, DraftForm, PhotosForm, RecruitingForm, StudyForm
from webapp.studies.models import BEST_OF_8, Stimulus, Study
from webapp.studies.results import Results


def index(request: HttpRequest) -> HttpResponse:
    return render(request, "studies/index.html", {"studies": Study.objects.all()})


def new(request: HttpRequest) -> HttpResponse:
    form = StudyForm(request.POST, request.FILES) if request.method == "POST" else StudyForm()
    if form.is_valid():
        try:
            return redirect(setup.create(form.changes()))
        except RefusalError as error:
            form.add_error(None, str(error))
    groups = {
        "Protocol": PROTOCOL,
        "Photos": ["backgrounds", "real"],
        "Pictures from another system": ["other", "others"],
        "Recruiting": RECRUITING,
    }
    context = {"form": form, "groups": {title: [form[name] for name in names] for title, names in groups.items()}}
    return render(request, "studies/new.html", context, status=400 if form.errors else 200)


def detail(request: HttpRequest, id: UUID) -> HttpResponse:
    return _study_page(request, get_object_or_404(Study, id=id))


@require_POST
def act(request: HttpRequest, id: UUID) -> HttpResponse:
    """Every form of a study's page. One that is refused is shown again, with what was typed."""
    study = get_object_or_404(Study, id=id)
    # Validation writes to a form's instance, even if it fails, so the forms get copies.
    match action := request.POST.get("action", ""):
        case "add":
            return _change(request, study, "photos", PhotosForm(request.POST, request.FILES))
        case "design":
            return _change(request, study, "design", DraftForm(request.POST, instance=copy(study)))
        case "recruiting":
            form = RecruitingForm(request.POST, instance=copy(study))
            if not form.is_valid():
                return _study_page(request, study, recruiting=form)
            form.instance.save(update_fields=RECRUITING)
        case "drop":
            ticked = set(request.POST.getlist("photo"))
            setup.drop(study, [id for id in study.materials.values_list("id", flat=True) if str(id) in ticked])
        case "forget":
            _forget(request, study, request.POST.get("participant", "").strip())
        case "delete":
            setup.delete(study)
            return redirect("studies")
        case _ if action in setup.TRANSITIONS:
            setup.transition(study, action)
        case _:
            raise RefusalError("A study has no such action.", 400)
    return redirect(study)


@require_POST
@transaction.atomic
def preview(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    """Take part in the condition whose id is `number`, uncounted."""
    study = get_object_or_404(Study, id=id)
    condition = get_object_or_404(study.conditions, id=number)
    participant = sessions.enrol(condition, preview=True, identity=secrets.token_hex(16))
    return with_cookie(redirect(reverse("enter", args=[study.token]) + "?preview"), participant)


def pick(request: HttpRequest, id: UUID) -> HttpResponse:
    """The page on which the best of each top 8 is picked."""
    study = get_object_or_404(Study, id=id)
    options = study.live_stimuli.filter(condition__kind=BEST_OF_8)
    if request.method == "POST":
        ids = [str(value) for name, value in request.POST.items() if name.startswith("pick")]
        try:
            chosen = list(options.filter(id__in=ids))
        except ValidationError as error:
            raise Http404 from error
        setup.pick(study, chosen)
        return redirect(study)
    context = {"study": study, "options": options.select_related("material").order_by("material", "rank")}
    return render(request, "studies/pick.html", context)


def picture(request: HttpRequest, id: UUID, stimulus: UUID) -> FileResponse:
    return private(get_object_or_404(Stimulus.objects.exclude(file=""), study=id, id=stimulus).file.open("rb"))


def download(request: HttpRequest, id: UUID, name: str) -> HttpResponse:
    if name not in exports.FILES:
        raise Http404
    kind = "text/csv" if name.endswith(".csv") else "text/plain"
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return HttpResponse(exports.FILES[name](get_object_or_404(Study, id=id)), f"{kind}; charset=utf-8", headers=headers)


def _study_page(request: HttpRequest, study: Study, **refused: BaseForm) -> HttpResponse:
    """A draft or its results. A refused form takes the place of the fresh one of that name."""
    context: dict[str, Any] = {
        "study": study,
        "link": study.link(request.build_absolute_uri("/").rstrip("/")),
        "estimate": plan.estimate(study),
        "dropped": study.materials.exclude(dropped=""),
        "recruiting": RecruitingForm(instance=study),
        "refused": bool(refused),
    }
    status = 400 if refused else 200
    if study.state != Study.State.DRAFT:
        return render(request, "studies/results.html", context | {"results": Results(study)} | refused, status=status)
    tests = study.live_stimuli.filter(role=Stimulus.Role.TEST).order_by("material")
    groups = {condition.name: tests.filter(condition=condition) for condition in study.conditions.all()}
    groups["Real controls"] = plan.single_pictures(study, real=True).filter(condition=None)
    groups["Obvious fakes"] = plan.single_pictures(study, real=False)
    context |= {
        "building": plan.is_building(study) and not refused,
        "obstacles": plan.obstacles(study),
        "groups": groups,
        "has_top8": BEST_OF_8 in study.kinds,
        "photos": PhotosForm(),
        "design": DraftForm(instance=study),
        "protocol": PROTOCOL,
    }
    return render(request, "studies/draft.html", context | refused, status=status)


def _change(request: HttpRequest, study: Study, name: str, form: PhotosForm | DraftForm) -> HttpResponse:
    """Apply the form that the draft's page knows by `name`."""
    if form.is_valid():
        try:
            return redirect(setup.change(study, form.changes()))
        except RefusalError as error:
            if study.state != Study.State.DRAFT:
                raise
            form.add_error(None, str(error))
    return _study_page(request, study, **{name: form})


def _forget(request: HttpRequest, study: Study, name: str) -> None:
    if participant := sessions.find(study, name):
        sessions.forget(participant)
        messages.success(request, "Their answers and id were deleted.")
    else:
        messages.error(request, "No participant has that id or pseudonym.")
