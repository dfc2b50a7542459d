"""The page that a participant's link opens: it finds out who they are, and asks for their consent."""

import re
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache

from webapp.accounts.ownership import YEAR
from webapp.errors import RefusalError
from webapp.studies import sessions
from webapp.studies.models import ID_PLACEHOLDER, Participant, Study

COOKIE = "passerby_participant"
_PANEL_ID = re.compile(r"[\w.@:+=-]{1,100}", re.ASCII)
_UNFILLED = {ID_PLACEHOLDER.casefold(), "null", "none", "undefined"}
"""What a link has in place of an id when the panel did not fill it in."""


class Visitor(NamedTuple):
    """What a request says of who sent it, as fields of a `Participant`."""

    identity: str
    secret: str
    """The same whenever this browser comes with this id, so that a double click on the consent joins once."""
    panel_id: str
    panel_session: str


@never_cache
def enter(request: HttpRequest, token: str) -> HttpResponse:
    """Ask a newcomer for consent, and enrol them when they give it. Anyone else goes on where they were."""
    study = get_object_or_404(Study, token=token)
    current = participant_in_cookie(request, study)
    if current and current.preview:
        if "preview" in request.GET:
            return _to_trials(current) if request.method == "POST" else _consent_page(request, study)
    elif current and study.id_parameter not in request.GET:
        return _to_trials(current)
    try:
        visitor = _visitor(request, study)
        participant = study.participants.filter(identity=visitor.identity).first()
        if participant is None:
            if request.method != "POST":
                sessions.neediest_conditions(study)
                return _consent_page(request, study)
            participant = sessions.join(study, **visitor._asdict())
        if participant != current and not _is_same_person(visitor, participant):
            raise RefusalError(
                "Someone has already taken part with this id. If it was you, go on in the browser that you used, "
                "or ask the researcher.",
                409,
            )
    except RefusalError as error:
        context = {"message": str(error), "give_back_place": study.is_prolific}
        return render(request, "studies/sorry.html", context, status=error.status)
    return with_cookie(_to_trials(participant), participant)


def participant_in_cookie(request: HttpRequest, study: Study) -> Participant | None:
    """Whoever opened this study last in this browser."""
    secret = request.COOKIES.get(COOKIE, "")
    return study.participants.filter(secret=secret).first() if secret.isalnum() else None


def with_cookie(response: HttpResponse, participant: Participant) -> HttpResponse:
    path = reverse("enter", args=[participant.study.token])
    secure = bool(settings.PUBLIC_URL)
    response.set_cookie(COOKIE, participant.secret, YEAR, path=path, secure=secure, httponly=True, samesite="Lax")
    return response


def _visitor(request: HttpRequest, study: Study) -> Visitor:
    """Raises RefusalError if the study has a panel, and the link has no id from it."""
    panel_id = panel_session = ""
    if study.id_parameter:
        panel_id = request.GET.get(study.id_parameter, "").strip()
        panel_session = request.GET.get("SESSION_ID", "").strip()
        is_filled_in = panel_id.casefold() not in {*_UNFILLED, study.id_parameter.casefold()}
        if not (is_filled_in and all(_PANEL_ID.fullmatch(id) for id in (panel_id, panel_session or panel_id))):
            raise RefusalError("This link lacks your participant id. Open the study from your panel's site.", 400)
    # A browser is known by its CSRF cookie, which this makes if there is none.
    get_token(request)
    browser = request.META["CSRF_COOKIE"]
    identity = sessions.identity_of(study, panel_id or browser)
    secret = salted_hmac("passerby.studies.secret", f"{identity} {browser}", algorithm="sha256").hexdigest()[:32]
    return Visitor(identity, secret, panel_id, panel_session)


def _is_same_person(visitor: Visitor, participant: Participant) -> bool:
    """An id alone proves nothing: it takes the same browser, or the submission id that Prolific gave only to them."""
    if not participant.study.id_parameter or constant_time_compare(visitor.secret, participant.secret):
        return True
    has_submission = participant.study.is_prolific and bool(participant.panel_session)
    return has_submission and constant_time_compare(visitor.panel_session, participant.panel_session)


def _consent_page(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "studies/consent.html", {"study": study})


def _to_trials(participant: Participant) -> HttpResponse:
    """The address names them, so that a tab left open never acts for the next person in the same browser."""
    return redirect(reverse("take", args=[participant.study.token]) + f"?participant={participant.pk}")
