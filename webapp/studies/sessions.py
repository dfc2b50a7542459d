"""A participant's way through a study: their place, their pictures, the clock and the controls."""

import random
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.errors import RefusalError
from webapp.studies.models import Condition, Participant, Stimulus, Study, Trial
from webapp.studies.setup import live

Role, Status = Stimulus.Role, Participant.Status
GRACE = 2000
"""Milliseconds that the server's clock allows for the network, on top of the limit."""
AHEAD = 3
"""How many pictures may be loaded before they are shown."""


def counted(study: Study) -> QuerySet[Trial]:
    """The judgments that the results are made of."""
    passed = Q(participant__study=study, participant__status=Status.PASSED, participant__preview=False)
    return Trial.objects.filter(passed, in_time=True, stimulus__role=Role.TEST).exclude(stimulus__file="")


def shortfall(study: Study) -> dict[int, int]:
    """For each condition, the opinions that its least judged picture still lacks."""
    opinions = dict(counted(study).values_list("stimulus").annotate(Count("id")).order_by())
    short = dict.fromkeys(study.conditions.values_list("id", flat=True), 0)
    for id, condition in live(study).filter(role=Role.TEST).values_list("id", "condition"):
        short[condition] = max(short[condition], study.opinions - opinions.get(id, 0))
    return short


def present(study: Study) -> QuerySet[Participant]:
    """Those who hold a place now."""
    since = timezone.now() - timedelta(minutes=study.patience)
    return study.participants.filter(status=Status.ACTIVE, preview=False, seen__gt=since)


def identity_of(study: Study, name: str) -> str:
    return salted_hmac("passerby.studies", f"{study.id} {name.casefold()}", algorithm="sha256").hexdigest()


@transaction.atomic
def join(study: Study, name: str, panel_id: str, panel_session: str) -> Participant:
    """Arrivals queue on the study's row, so that each sees the places that the last one left."""
    study = Study.objects.select_for_update(no_key=True).get(id=study.id)
    if known := study.participants.filter(identity=identity_of(study, name)).first():
        return known
    if study.state != Study.State.RUNNING:
        raise RefusalError("This study is not taking participants at the moment.", 409)
    # Those present are counted first. Someone who finishes in between is then counted twice, and never missed.
    busy = dict(present(study).values_list("condition").annotate(Count("id")).order_by())
    places = {id: short - busy.get(id, 0) for id, short in shortfall(study).items()}
    if (most := max(places.values())) <= 0:
        raise RefusalError("This study has all the participants that it needs for now. Thank you for coming.", 409)
    condition = study.conditions.get(id=random.choice([id for id, free in places.items() if free == most]))
    return enrol(condition, identity=identity_of(study, name), panel_id=panel_id, panel_session=panel_session)


def enrol(condition: Condition, **fields: Any) -> Participant:
    """Practice first, and then their condition's pictures and the controls, in an order of their own."""
    participant, pictures = condition.participants.create(study=condition.study, **fields), live(condition.study)
    parts = [
        pictures.filter(role=Role.PRACTICE),
        pictures.filter(Q(role=Role.CONTROL) | Q(role=Role.TEST, condition=condition)),
    ]
    order = [id for part in parts for id in part.order_by("?").values_list("id", flat=True)]
    Trial.objects.bulk_create(Trial(participant=participant, stimulus_id=id, position=n) for n, id in enumerate(order))
    return participant


def upcoming(participant: Participant) -> QuerySet[Trial]:
    return participant.trials.filter(shown=None).exclude(stimulus__file="")


@transaction.atomic
def show(participant: Participant, position: int, page: str) -> bool:
    """Start the clock on their next picture. A page that asks twice gets the same answer; another page is refused."""
    _touch(participant)
    if participant.trials.filter(position=position, page=page, closed=False).exclude(shown=None).exists():
        return True
    if upcoming(participant).aggregate(first=Min("position"))["first"] != position:
        return False
    _close_abandoned(participant)
    return bool(participant.trials.filter(position=position).update(shown=timezone.now(), page=page))


@transaction.atomic
def answer(participant: Participant, position: int, real: bool | None, milliseconds: int) -> Trial:
    """The first answer stands. None is a time-out."""
    _touch(participant)
    trial = participant.trials.select_related("stimulus").filter(position=position).exclude(shown=None).first()
    if trial is None or trial.shown is None:
        raise RefusalError("That picture has not been shown.", 409)
    if trial.milliseconds is None:
        elapsed, limit = (timezone.now() - trial.shown) // timedelta(milliseconds=1), 1000 * participant.study.seconds
        trial.in_time = real is not None and not trial.closed and milliseconds <= limit and elapsed <= limit + GRACE
        trial.real, trial.milliseconds, trial.server_milliseconds = real, milliseconds, min(elapsed, 2**31 - 1)
        trial.closed = True
        trial.save()
        _judge_if_finished(participant)
    return trial


@transaction.atomic
def resume(participant: Participant) -> None:
    """A picture that was on the screen when the page was reloaded is not shown again."""
    _touch(participant)
    _close_abandoned(participant)
    _judge_if_finished(participant)


def named(study: Study, name: str) -> Participant | None:
    """By their panel id or their pseudonym."""
    by_pseudonym = Q(pseudonym__startswith=name) if len(name) >= 12 and name.isalnum() else Q(id=0)
    return study.participants.filter(Q(identity=identity_of(study, name)) | by_pseudonym).first()


@transaction.atomic
def forget(participant: Participant) -> None:
    """Only the hash of their id stays, so that they cannot take part again."""
    created = participant.study.created
    blank = {"panel_id": "", "panel_session": "", "started": created, "seen": created}
    Participant.objects.filter(id=participant.pk).update(status=Status.DELETED, **blank)
    participant.trials.all().delete()


def _touch(participant: Participant) -> None:
    """This also locks their row, so that their requests are taken one at a time."""
    if participant.study.state == Study.State.CLOSED and not participant.preview:
        raise RefusalError("This study has closed.", 410)
    Participant.objects.filter(id=participant.pk, status=Status.ACTIVE).update(seen=timezone.now())
    participant.status = Participant.objects.values_list("status", flat=True).get(id=participant.pk)


def _close_abandoned(participant: Participant) -> None:
    participant.trials.filter(closed=False).exclude(shown=None).update(closed=True)


def _judge_if_finished(participant: Participant) -> None:
    if (
        participant.status != Status.ACTIVE
        or participant.trials.filter(closed=False).exclude(stimulus__file="").exists()
    ):
        return
    controls = participant.trials.filter(stimulus__role=Role.CONTROL, closed=True)
    right = [said == true for said, true in controls.filter(in_time=True).values_list("real", "stimulus__real")]
    if 2 * len(right) < controls.count():
        participant.status = Status.SLOW
    else:
        participant.status = (
            Status.PASSED if 100 * sum(right) >= participant.study.pass_mark * len(right) else Status.CARELESS
        )
    participant.save(update_fields=["status"])
