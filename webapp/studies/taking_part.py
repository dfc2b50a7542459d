"""The pages of someone who has consented. Nothing that they are sent tells their condition, or a picture's."""

from typing import Any
from urllib.parse import quote

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from webapp.errors import RefusalError
from webapp.studies import sessions
from webapp.studies.arriving import participant_in_cookie
from webapp.studies.models import PROLIFIC_RETURN, Participant, Stimulus, Study

_SOMEONE_ELSE = "Someone else has since opened this study in this browser. Open your own link again to go on."


class Step(BaseModel):
    """The body of a request from take.js."""

    position: int = Field(0, ge=0, lt=10_000)
    page: str = Field("", pattern=r"^[\w.-]{0,40}$")
    real: bool | None = None
    milliseconds: int = Field(0, ge=0, le=sessions.MAX_MILLISECONDS)


@never_cache
def take(request: HttpRequest, token: str) -> HttpResponse:
    """The instructions and trials, or the last page. A POST withdraws the participant, whatever the study's state."""
    study = get_object_or_404(Study, token=token)
    participant = participant_in_cookie(request, study)
    if participant is None:
        return redirect("enter", token)
    if _is_for_someone_else(request, participant):
        return render(request, "studies/sorry.html", {"message": _SOMEONE_ELSE}, status=409)
    if request.method == "POST":
        sessions.withdraw(participant)
        return redirect(request.get_full_path())
    if participant.status == Participant.Status.DELETED:
        return render(request, "studies/sorry.html", {"message": "Your answers and your id were deleted."})
    context = {"study": study, "participant": participant}
    if participant.has_finished:
        return render(request, "studies/finished.html", context | _completion(participant))
    if participant.has_withdrawn:
        return render(request, "studies/unfinished.html", context)
    if study.state == Study.State.CLOSED and not participant.preview:
        return render(request, "studies/unfinished.html", context, status=410)
    instructions = {
        "examples": range(study.live_stimuli.filter(role=Stimulus.Role.EXAMPLE).count()),
        "total": participant.trials.count(),
        "resuming": participant.trials.exclude(shown=None).exists(),
    }
    return render(request, "studies/take.html", context | instructions)


@require_POST
def step(request: HttpRequest, token: str, action: str) -> JsonResponse:
    """`show` answers whether a picture may be shown. `resume` and `answer` list the next trials."""
    participant = _participant(request, token)
    try:
        body = Step.model_validate_json(request.body)
    except ValidationError as error:
        raise RefusalError("That request is malformed.", 400) from error
    if action == "show":
        return JsonResponse({"shown": sessions.show(participant, body.position, body.page)})
    reply: dict[str, Any] = {}
    if action == "answer":
        trial = sessions.answer(participant, body.position, body.real, body.milliseconds)
        if trial.stimulus.role == Stimulus.Role.PRACTICE:
            reply["truth"] = trial.stimulus.real
    else:
        sessions.resume(participant)
    upcoming = sessions.upcoming(participant).values_list("position", "stimulus__role")[: sessions.PRELOADED]
    reply["next"] = [{"position": position, "practice": role == Stimulus.Role.PRACTICE} for position, role in upcoming]
    return JsonResponse(reply)


@never_cache
def picture(request: HttpRequest, token: str, position: int) -> HttpResponse:
    """The picture of one of their next few trials. One that has been shown is never sent again."""
    for trial in sessions.upcoming(_participant(request, token)).select_related("stimulus")[: sessions.PRELOADED]:
        if trial.position == position:
            return _nameless_jpeg(trial.stimulus)
    raise Http404


@never_cache
def example(request: HttpRequest, token: str, number: int) -> HttpResponse:
    examples = _participant(request, token).study.live_stimuli.filter(role=Stimulus.Role.EXAMPLE).order_by("id")
    if number >= examples.count():
        raise Http404
    return _nameless_jpeg(examples[number])


def _nameless_jpeg(stimulus: Stimulus) -> HttpResponse:
    """A file name would be the same for every participant, and so could be passed on with its answer."""
    with stimulus.file.open("rb") as file:
        return HttpResponse(file.read(), "image/jpeg")


def _completion(participant: Participant) -> dict[str, Any]:
    """The `url` that leads back to their panel, if there is one, and the photos' `credits`."""
    study = participant.study
    url = study.completion_url
    if study.is_prolific and not url:
        url = PROLIFIC_RETURN
    url = url.replace("{code}", quote(study.completion_code, safe=""))
    url = url.replace("{id}", quote(participant.panel_id, safe=""))
    # Of the whole study, so that the list does not tell them their condition.
    credits = {credit for listed in study.live_stimuli.values_list("credits", flat=True) for credit in listed}
    return {"url": url, "credits": sorted(credits)}


def _participant(request: HttpRequest, token: str) -> Participant:
    participant = participant_in_cookie(request, get_object_or_404(Study, token=token))
    if participant is None:
        raise Http404
    if _is_for_someone_else(request, participant):
        raise RefusalError(_SOMEONE_ELSE, 409)
    return participant


def _is_for_someone_else(request: HttpRequest, participant: Participant) -> bool:
    """Whether the request comes from a tab that was opened for another participant than the cookie's."""
    return request.GET.get("participant") not in {None, str(participant.pk)}
