"""The researcher's pages."""

import secrets
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from webapp.responses import private
from webapp.studies import exports, sessions, setup
from webapp.studies.forms import PROTOCOL, RECRUITING, PhotosForm, RecruitingForm, StudyForm
from webapp.studies.models import BEST_OF_8, Stimulus, Study
from webapp.studies.results import Results
from webapp.studies.taking_part import welcomed


def index(request: HttpRequest) -> HttpResponse:
    return render(request, "studies/index.html", {"studies": Study.objects.all()})


def new(request: HttpRequest) -> HttpResponse:
    form = StudyForm(request.POST, request.FILES) if request.method == "POST" else StudyForm()
    if form.is_valid():
        return redirect(form.create())
    groups = {
        "Photos": ["backgrounds", "real"],
        "Pictures from another system": ["other", "others"],
        "Protocol": PROTOCOL,
        "Recruiting": RECRUITING,
    }
    context = {"form": form, "groups": {title: [form[name] for name in names] for title, names in groups.items()}}
    return render(request, "studies/new.html", context, status=400 if form.errors else 200)


def detail(request: HttpRequest, id: UUID) -> HttpResponse:
    study = get_object_or_404(Study, id=id)
    pictures = setup.live(study).exclude(role=Stimulus.Role.OPTION).order_by("material")
    context = {
        "study": study,
        "link": study.link(request.build_absolute_uri("/").rstrip("/")),
        "estimate": setup.estimate(study),
        "dropped": study.materials.exclude(dropped=""),
        "recruiting": RecruitingForm(instance=study),
    }
    if study.state != Study.State.DRAFT:
        return render(request, "studies/results.html", context | {"results": Results(study)})
    groups = {condition.name: pictures.filter(condition=condition) for condition in study.conditions.all()}
    others = pictures.filter(condition=None)
    context |= {
        "building": setup.is_building(study),
        "obstacles": setup.obstacles(study),
        "groups": groups | {"Real controls": others.filter(real=True), "Obvious fakes": others.filter(real=False)},
        "has_top8": study.conditions.filter(kind=BEST_OF_8).exists(),
        "photos": PhotosForm(),
    }
    return render(request, "studies/draft.html", context)


@require_POST
def act(request: HttpRequest, id: UUID) -> HttpResponse:
    study = get_object_or_404(Study, id=id)
    match action := request.POST.get("action", ""):
        case "delete":
            setup.delete(study)
            return redirect("studies")
        case "add":
            if (photos := PhotosForm(request.POST, request.FILES)).is_valid():
                setup.add(study, photos.arrivals_in("backgrounds"), photos.arrivals_in("real"))
        case "drop":
            ticked = set(request.POST.getlist("photo"))
            setup.drop(study, [id for id in study.materials.values_list("id", flat=True) if str(id) in ticked])
        case "recruiting":
            _set_recruiting(request, study)
        case "forget":
            _forget(request, study, request.POST.get("participant", "").strip())
        case _:
            setup.steer(study, action)
    return redirect(study)


@require_POST
@transaction.atomic
def preview(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    study = get_object_or_404(Study, id=id)
    condition = get_object_or_404(study.conditions, id=number)
    return welcomed(sessions.enrol(condition, preview=True, identity=secrets.token_hex(16)))


def pick(request: HttpRequest, id: UUID) -> HttpResponse:
    study = get_object_or_404(Study, id=id)
    options = setup.live(study).filter(condition__kind=BEST_OF_8)
    if request.method == "POST":
        try:
            chosen = list(
                options.filter(id__in=[str(v) for name, v in request.POST.items() if name.startswith("pick")])
            )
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


def _set_recruiting(request: HttpRequest, study: Study) -> None:
    form = RecruitingForm(request.POST, instance=study)
    if study.state != Study.State.DRAFT:
        form.fields["consent"].disabled = form.fields["id_parameter"].disabled = True
    if form.is_valid():
        study.save(update_fields=RECRUITING)
    for name, errors in form.errors.items():
        messages.error(request, f"{form[name].label}: {errors[0]}")


def _forget(request: HttpRequest, study: Study, name: str) -> None:
    if participant := sessions.named(study, name):
        sessions.forget(participant)
        messages.success(request, "Their answers and id were deleted.")
    else:
        messages.error(request, "No participant has that id or pseudonym.")
