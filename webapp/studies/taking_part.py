"""The participant's pages. Nothing that they are sent tells their condition, or a picture's."""

import re
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from webapp.accounts.ownership import YEAR
from webapp.errors import RefusalError
from webapp.studies import sessions
from webapp.studies.models import PROLIFIC_RETURN, Participant, Stimulus, Study
from webapp.studies.setup import live

COOKIE = "passerby_participant"
_ID = re.compile(r"[\w.@:+=-]{1,100}", re.ASCII)


class Step(BaseModel):
    position: int = Field(ge=0, lt=10_000)
    page: str = Field("", pattern=r"^[\w.-]{0,40}$")
    real: bool | None = None
    milliseconds: int = Field(0, ge=0, lt=2**31)


@never_cache
def enter(request: HttpRequest, token: str) -> HttpResponse:
    """Consent. Someone who has been here before goes on where they were."""
    study = get_object_or_404(Study, token=token)
    known = _participant(request, study)
    if known and known.preview and "preview" not in request.GET:
        known = None
    if known and (request.method == "POST" or not known.preview):
        return redirect("take", token)
    panel_id, session = (request.GET.get(name, "").strip() for name in (study.id_parameter, "SESSION_ID"))
    if not study.id_parameter:
        panel_id = session = ""
    try:
        if not known:
            if study.id_parameter and not (_ID.fullmatch(panel_id) and _ID.fullmatch(session or "none")):
                raise RefusalError("This link lacks your participant id. Open the study from your panel's site.", 400)
            # Without an id, a browser is known by its CSRF cookie, so that a double click joins once.
            get_token(request)
            name = panel_id or request.META["CSRF_COOKIE"]
            earlier = study.participants.filter(identity=sessions.identity_of(study, name)).first()
            if earlier and earlier.panel_session != session:
                raise RefusalError("You have taken part in this study already.", 409)
            if earlier or request.method == "POST":
                return welcomed(earlier or sessions.join(study, name, panel_id, session))
            if study.state != Study.State.RUNNING:
                raise RefusalError("This study is not taking participants at the moment.", 409)
    except RefusalError as error:
        return render(request, "studies/sorry.html", {"message": str(error)}, status=error.status)
    return render(request, "studies/consent.html", {"study": study})


def welcomed(participant: Participant) -> HttpResponse:
    path, secure = reverse("enter", args=[participant.study.token]), bool(settings.PUBLIC_URL)
    response = redirect(f"{path}?preview" if participant.preview else f"{path}take")
    response.set_cookie(COOKIE, participant.secret, YEAR, path=path, secure=secure, httponly=True, samesite="Lax")
    return response


@never_cache
def take(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, token=token)
    if not (participant := _participant(request, study)):
        return redirect("enter", token)
    if request.method == "POST":
        sessions.forget(participant)
        return redirect("take", token)
    if participant.status == Participant.Status.DELETED:
        return render(request, "studies/sorry.html", {"message": "Your answers and your id were deleted."})
    if participant.status != Participant.Status.ACTIVE:
        return render(request, "studies/finished.html", _ending(participant))
    if study.state == Study.State.CLOSED and not participant.preview:
        return render(request, "studies/sorry.html", {"message": "This study has closed."}, status=410)
    context = {
        "study": study,
        "examples": range(live(study).filter(role=Stimulus.Role.EXAMPLE).count()),
        "total": participant.trials.count(),
        "resuming": participant.trials.exclude(shown=None).exists(),
    }
    return render(request, "studies/take.html", context)


@require_POST
def step(request: HttpRequest, token: str, action: str) -> JsonResponse:
    participant, told = _required(request, token), {}
    try:
        asked = Step.model_validate_json(request.body)
    except ValidationError as error:
        raise RefusalError("That request is malformed.", 400) from error
    if action == "show":
        return JsonResponse({"shown": sessions.show(participant, asked.position, asked.page)})
    if action == "answer":
        trial = sessions.answer(participant, asked.position, asked.real, asked.milliseconds)
        told = {"truth": trial.stimulus.real} if trial.stimulus.role == Stimulus.Role.PRACTICE else {}
    else:
        sessions.resume(participant)
    ahead = sessions.upcoming(participant).values_list("position", "stimulus__role")[: sessions.AHEAD]
    return JsonResponse(
        {"next": [{"position": n, "practice": role == Stimulus.Role.PRACTICE} for n, role in ahead], **told}
    )


@never_cache
def picture(request: HttpRequest, token: str, position: int) -> HttpResponse:
    """Only the next few, and none that has been shown."""
    for trial in sessions.upcoming(_required(request, token)).select_related("stimulus")[: sessions.AHEAD]:
        if trial.position == position:
            return _bare(trial.stimulus)
    raise Http404


@never_cache
def example(request: HttpRequest, token: str, number: int) -> HttpResponse:
    examples = live(_required(request, token).study).filter(role=Stimulus.Role.EXAMPLE).order_by("id")
    if number >= examples.count():
        raise Http404
    return _bare(examples[number])


def _bare(stimulus: Stimulus) -> HttpResponse:
    """With no file name, which would be the same for every participant."""
    with stimulus.file.open("rb") as file:
        return HttpResponse(file.read(), "image/jpeg")


def _ending(participant: Participant) -> dict[str, Any]:
    study = participant.study
    url = study.completion_url or PROLIFIC_RETURN * study.is_prolific
    for name, value in {"code": study.completion_code, "id": participant.panel_id}.items():
        url = url.replace(f"{{{name}}}", quote(value, safe=""))
    # Of the whole study, so that the list does not tell them their condition.
    credits = sorted({credit for listed in live(study).values_list("credits", flat=True) for credit in listed})
    return {"study": study, "participant": participant, "url": url, "credits": credits}


def _participant(request: HttpRequest, study: Study) -> Participant | None:
    secret = request.COOKIES.get(COOKIE, "")
    return study.participants.filter(secret=secret).first() if secret.isalnum() else None


def _required(request: HttpRequest, token: str) -> Participant:
    if not (participant := _participant(request, get_object_or_404(Study, token=token))):
        raise Http404
    return participant
