"""A participant's way through a study: their place, their pictures, the clock and the controls."""

import random
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Min, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.errors import RefusalError
from webapp.studies.models import PSEUDONYM_LENGTH, Condition, Participant, Stimulus, Study, Trial

Role = Stimulus.Role
Status = Participant.Status

NETWORK_GRACE_MS = 2000
"""What the server's clock allows on top of the time limit. A rule of thumb."""
PRELOADED = 3
"""How many pictures may be loaded before they are shown."""
MAX_MILLISECONDS = 2**31 - 1
"""The most that the database's column holds."""


def counted(study: Study) -> QuerySet[Trial]:
    """The judgments that the results are made of."""
    passed = Q(participant__study=study, participant__status=Status.PASSED, participant__preview=False)
    return Trial.objects.filter(passed, in_time=True, stimulus__role=Role.TEST).exclude(stimulus__file="")


def shortfall(study: Study) -> dict[int, int]:
    """For each condition, the opinions that its least judged picture still lacks."""
    opinions = dict(counted(study).values_list("stimulus").annotate(Count("id")).order_by())
    short = dict.fromkeys(study.conditions.values_list("id", flat=True), 0)
    for id, condition in study.live_stimuli.filter(role=Role.TEST).values_list("id", "condition"):
        short[condition] = max(short[condition], study.opinions - opinions.get(id, 0))
    return short


def present(study: Study) -> QuerySet[Participant]:
    """The participants who have not finished, and were active recently enough to keep their place."""
    since = timezone.now() - timedelta(minutes=study.patience)
    return study.participants.filter(status=Status.ACTIVE, preview=False, seen__gt=since)


def identity_of(study: Study, name: str) -> str:
    """A keyed hash of a panel id, or of a browser's key in a study with no panel."""
    return salted_hmac("passerby.studies", f"{study.id} {name.casefold()}", algorithm="sha256").hexdigest()


def neediest_conditions(study: Study) -> list[int]:
    """The ids of the conditions with the most free places. Raises RefusalError if nobody can join."""
    if study.state != Study.State.RUNNING:
        raise RefusalError("This study is not taking participants at the moment.", 409)
    # Those present are counted first. Someone who finishes in between is then counted twice, and never missed.
    taken = dict(present(study).values_list("condition").annotate(Count("id")).order_by())
    free = {id: needed - taken.get(id, 0) for id, needed in shortfall(study).items()}
    most = max(free.values())
    if most <= 0:
        raise RefusalError("This study has all the participants that it needs for now. Thank you for coming.", 409)
    return [id for id, places in free.items() if places == most]


@transaction.atomic
def join(study: Study, identity: str, **fields: Any) -> Participant:
    """The participant with this identity, who is given a place and these `fields` if they are new."""
    # Arrivals wait for this lock, so that each sees the places that the last one left.
    study = Study.objects.select_for_update(no_key=True).get(id=study.id)
    if known := study.participants.filter(identity=identity).first():
        return known
    condition = study.conditions.get(id=random.choice(neediest_conditions(study)))
    return enrol(condition, identity=identity, **fields)


def enrol(condition: Condition, **fields: Any) -> Participant:
    """A new participant with their trials: practice, and then the condition's pictures and the controls, shuffled."""
    participant = condition.participants.create(study=condition.study, **fields)
    pictures = condition.study.live_stimuli.order_by("?")
    practice = pictures.filter(role=Role.PRACTICE)
    judged = pictures.filter(Q(role=Role.CONTROL) | Q(role=Role.TEST, condition=condition))
    Trial.objects.bulk_create(
        Trial(participant=participant, stimulus=stimulus, position=position)
        for position, stimulus in enumerate([*practice, *judged])
    )
    return participant


def upcoming(participant: Participant) -> QuerySet[Trial]:
    """Their trials that have not been shown, in order."""
    return participant.trials.filter(shown=None).exclude(stimulus__file="")


@transaction.atomic
def show(participant: Participant, position: int, page: str) -> bool:
    """Start the clock on their next trial, and return whether its picture may be shown.

    `page` names one load of the page. It may ask again after a lost reply, but another tab may not.
    """
    _touch(participant)
    if participant.trials.filter(position=position, page=page, closed=False).exclude(shown=None).exists():
        return True
    if upcoming(participant).aggregate(first=Min("position"))["first"] != position:
        return False
    _close_abandoned(participant)
    return bool(participant.trials.filter(position=position).update(shown=timezone.now(), page=page))


@transaction.atomic
def answer(participant: Participant, position: int, real: bool | None, milliseconds: int) -> Trial:
    """Record an answer, unless the trial has one. `real` is None for a time-out; `milliseconds` is the browser's."""
    _touch(participant)
    trial = participant.trials.select_related("stimulus").filter(position=position).first()
    if trial is None or trial.shown is None:
        raise RefusalError("That picture has not been shown.", 409)
    if trial.milliseconds is None:
        elapsed = (timezone.now() - trial.shown) // timedelta(milliseconds=1)
        limit = 1000 * participant.study.seconds
        within_limit = milliseconds <= limit and elapsed <= limit + NETWORK_GRACE_MS
        trial.in_time = real is not None and within_limit and not trial.closed
        trial.real = real
        trial.milliseconds = milliseconds
        trial.server_milliseconds = min(elapsed, MAX_MILLISECONDS)
        trial.closed = True
        trial.save()
        _judge_if_finished(participant)
    return trial


@transaction.atomic
def resume(participant: Participant) -> None:
    """Close the trial that was on the screen when the page was reloaded. It is not shown again."""
    _touch(participant)
    _close_abandoned(participant)
    _judge_if_finished(participant)


def find(study: Study, name: str) -> Participant | None:
    """The participant with this panel id or pseudonym."""
    matches = Q(identity=identity_of(study, name))
    if len(name) >= PSEUDONYM_LENGTH and name.isalnum():
        matches |= Q(pseudonym__startswith=name)
    return study.participants.filter(matches).first()


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Delete their answers. Their panel id and whether they finished stay, so that they can be paid."""
    participant = Participant.objects.select_for_update().get(id=participant.pk)
    if participant.status != Status.DELETED:
        _delete_answers(participant, status=Status.RETRACTED if participant.has_finished else Status.WITHDREW)


@transaction.atomic
def forget(participant: Participant) -> None:
    """Delete their answers and their panel id. Its hash stays, so that they cannot take part again."""
    _delete_answers(participant, status=Status.DELETED, panel_id="", panel_session="")


def _delete_answers(participant: Participant, **fields: Any) -> None:
    """Also blank the times at which they took part, and set these `fields`."""
    blank_time = participant.study.created
    Participant.objects.filter(id=participant.pk).update(started=blank_time, seen=blank_time, **fields)
    participant.trials.all().delete()


def _touch(participant: Participant) -> None:
    """Note that they are still here. This locks their row, so that their requests are taken one at a time."""
    if participant.study.state == Study.State.CLOSED and not participant.preview:
        raise RefusalError("This study has closed.", 410)
    Participant.objects.filter(id=participant.pk, status=Status.ACTIVE).update(seen=timezone.now())
    participant.status = Participant.objects.values_list("status", flat=True).get(id=participant.pk)


def _close_abandoned(participant: Participant) -> None:
    participant.trials.filter(closed=False).exclude(shown=None).update(closed=True)


def _judge_if_finished(participant: Participant) -> None:
    """After their last trial, set their status from their answers to the controls."""
    remaining = participant.trials.filter(closed=False).exclude(stimulus__file="")
    if participant.status != Status.ACTIVE or remaining.exists():
        return
    controls = participant.trials.filter(stimulus__role=Role.CONTROL, closed=True)
    answered = controls.filter(in_time=True).count()
    correct = controls.filter(in_time=True, real=F("stimulus__real")).count()
    if answered < controls.count() / 2:
        participant.status = Status.SLOW
    elif 100 * correct >= participant.study.pass_mark * answered:
        participant.status = Status.PASSED
    else:
        participant.status = Status.CARELESS
    participant.save(update_fields=["status"])
