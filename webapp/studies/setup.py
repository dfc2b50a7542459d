"""A study from its photos to its launch. A worker makes the pictures, one short step at a time."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from compositor.core.licences import Licence
from compositor.core.photo import PhotoError
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.intake import Arrival, checked, plain
from webapp.storage import delete_later, new_files
from webapp.studies.models import (
    BEST_OF_8,
    EXAMPLES,
    KINDS,
    OPINIONS,
    PRACTICE,
    REAL,
    UPLOADED,
    Condition,
    Material,
    Stimulus,
    Study,
)

Role = Stimulus.Role
_SECONDS_EACH, _MINUTES_TO_READ = 3.5, 2
_MOVES = {
    "pause": (["running"], "paused"),
    "resume": (["paused"], "running"),
    "close": (["running", "paused"], "closed"),
}


@transaction.atomic
def create(
    study: Study,
    kinds: Iterable[str],
    backgrounds: Iterable[Arrival],
    real: Iterable[Arrival],
    uploaded: dict[str, Iterable[Arrival]],
) -> Study:
    """`uploaded` holds other systems' pictures by the name of their condition. Each is named after its background."""
    study.opinions = study.opinions or OPINIONS[study.silhouettes]
    study.save()
    for kind in dict.fromkeys(kinds):
        study.conditions.create(kind=kind, name=KINDS[kind])
    others = [(study.conditions.create(kind=UPLOADED, name=name), files) for name, files in uploaded.items()]
    names = Counter(study.conditions.values_list("name", flat=True))
    if not names or max(names.values()) > 1:
        raise RefusalError("Choose at least one condition, and give each a name of its own.", 400)
    add(study, backgrounds, real, others)
    return study


@transaction.atomic
def add(
    study: Study,
    backgrounds: Iterable[Arrival],
    real: Iterable[Arrival],
    others: Iterable[tuple[Condition, Iterable[Arrival]]] = (),
) -> None:
    """More photos for a draft, which then goes on building."""
    _lock_draft(study)
    groups: list[tuple[str, Condition | None, Iterable[Arrival]]] = [(Material.Role.UPLOADED, *one) for one in others]
    groups += [(Material.Role.BACKGROUND, None, backgrounds), (Material.Role.REAL, None, real)]
    known = set(study.materials.filter(condition=None).values_list("sha256", flat=True))
    with new_files() as files:
        for role, condition, arrived in groups:
            for arrival in arrived:
                material = Material(study=study, role=role, condition=condition, name=plain(arrival.name))
                try:
                    if arrival.credit and arrival.credit.licence is Licence.NO_DERIVS:
                        raise PhotoError("Its licence is NoDerivs.")
                    material.sha256 = hashlib.sha256(content := checked(arrival)).hexdigest()
                    if condition is None and material.sha256 in known:
                        raise PhotoError("It is a copy of another photo in this study.")
                except PhotoError as error:
                    material.dropped = str(error)
                else:
                    known.update([material.sha256] * (condition is None))
                    material.credit = str(arrival.credit or "")
                    files.add(material.file, "upload", content)
                material.save()
    build(study)


@transaction.atomic
def drop(study: Study, photos: Iterable[int]) -> None:
    """Take these photos out of every condition of a draft. Spare ones take their places."""
    _lock_draft(study)
    if is_building(study):
        raise RefusalError("The pictures are still being made.", 409)
    chosen = study.materials.filter(id__in=list(photos), condition=None)
    study.stimuli.filter(material__in=chosen).delete()
    chosen.update(dropped="The researcher dropped it.")
    build(study)


def build(study: Study) -> None:
    """Go on from wherever it stopped. A photo on which the worker failed is dropped."""
    failed = Job.objects.filter(lane=study.lane, status=Job.Status.FAILED)
    for job in failed.filter(code=500):
        study.materials.filter(id=job.arguments.get("material"), used=False).update(dropped=job.error)
    failed.delete()
    if not is_building(study):
        queue_step(study)


def queue_step(study: Study) -> None:
    queue.enqueue([Job(kind=Job.Kind.STUDY, arguments={"study": str(study.id)})], study.lane)


def is_building(study: Study) -> bool:
    return Job.objects.unfinished().filter(lane=study.lane).exists()


def live(study: Study) -> QuerySet[Stimulus]:
    """Its pictures, less those that a purge has withdrawn."""
    return study.stimuli.exclude(file="")


def backgrounds_lacking(study: Study) -> int:
    if not study.conditions.exclude(kind=REAL).exists():
        return 0
    return study.pictures - study.materials.filter(role=Material.Role.BACKGROUND, used=True, dropped="").count()


def lacking(study: Study, real: bool) -> list[str]:
    """The role of each picture that is still to be made of a real photo, or as an obvious fake."""
    wanted: Counter[str] = Counter({Role.CONTROL: study.controls, Role.PRACTICE: PRACTICE})
    made = live(study).filter(real=real)
    if real:
        wanted[Role.EXAMPLE] = EXAMPLES * study.silhouettes
        wanted[Role.TEST] = study.pictures * study.conditions.filter(kind=REAL).exists()
    return list((wanted - Counter(made.values_list("role", flat=True))).elements())


def unpicked(study: Study) -> QuerySet[Material]:
    options = live(study).filter(condition__kind=BEST_OF_8)
    picked = options.filter(role=Role.TEST).values("material")
    return study.materials.filter(id__in=options.values("material")).exclude(id__in=picked)


def obstacles(study: Study) -> list[str]:
    """What stands in the way of launching."""
    if is_building(study):
        return ["The pictures are still being made."]
    found = [job.error for job in Job.objects.filter(lane=study.lane, status=Job.Status.FAILED)]
    if (count := backgrounds_lacking(study)) > 0:
        found.append(f"It needs {count} more backgrounds.")
    if count := len(lacking(study, real=True)):
        found.append(f"It needs {count} more real photos with people in them.")
    if not found and lacking(study, real=False):
        found.append("Too few obvious fakes could be made. Add backgrounds, or people to the pool.")
    return found + choices_left(study)


def choices_left(study: Study) -> list[str]:
    found = []
    if count := unpicked(study).count():
        found.append(f"The best of the top 8 is still to be picked for {count} backgrounds.")
    if study.is_prolific and not study.completion_code:
        found.append("Prolific needs a completion code.")
    return found


def estimate(study: Study) -> dict[str, Any]:
    """At 3.5 seconds a picture, and before those who fail or leave are replaced."""
    pictures = study.pictures + 2 * (study.controls + PRACTICE)
    participants, minutes = study.opinions * study.conditions.count(), _MINUTES_TO_READ + pictures * _SECONDS_EACH / 60
    at_most = _MINUTES_TO_READ + pictures * study.seconds / 60
    return {
        "participants": participants,
        "pictures": pictures,
        "minutes": round(min(minutes, at_most)),
        "at_most": round(at_most),
        "total": round(participants * min(minutes, at_most)),
    }


@transaction.atomic
def pick(study: Study, chosen: Iterable[Stimulus]) -> None:
    _lock_draft(study)
    for stimulus in chosen:
        rivals = study.stimuli.filter(condition=stimulus.condition_id, material=stimulus.material_id)
        rivals.update(role=Role.OPTION)
        rivals.filter(id=stimulus.id).update(role=Role.TEST)


@transaction.atomic
def steer(study: Study, action: str) -> None:
    """Launch, pause, resume or close."""
    if action == "launch":
        _lock_draft(study)
        if problems := obstacles(study):
            raise RefusalError(" ".join(problems), 409)
        study.stimuli.filter(role=Role.OPTION).delete()
        _forget_photos(study.materials.all())
    before, after = _MOVES.get(action, (["draft"] * (action == "launch"), "running"))
    if not Study.objects.filter(id=study.id, state__in=before).update(state=after):
        raise RefusalError(f"A study that is {study.state} cannot be made to {action}.", 409)
    study.state = after


@transaction.atomic
def delete(study: Study) -> None:
    Job.objects.filter(lane=study.lane).delete()
    study.delete()


def withdraw_person(key: str, photo_sha256: str, **_: Any) -> None:
    """After a purge: their pictures go, and so does the same background in every other condition."""
    own_photo = Material.objects.filter(sha256=photo_sha256).exclude(sha256="")
    showing = Stimulus.objects.filter(Q(segments__contains=[key]) | Q(material__in=own_photo))
    tests = showing.filter(role__in=[Role.TEST, Role.OPTION]).values("material")
    photos = list(Material.objects.filter(Q(id__in=tests) | Q(id__in=own_photo)).values_list("id", flat=True))
    gone = showing | Stimulus.objects.filter(material__in=photos, role__in=[Role.TEST, Role.OPTION])
    for stimulus in gone:
        delete_later(stimulus.file.name)
    gone.update(file="")
    Material.objects.filter(id__in=photos).update(dropped="Someone in it was purged.")
    _forget_photos(own_photo)


def _forget_photos(materials: QuerySet[Material]) -> None:
    for name in materials.values_list("file", flat=True):
        delete_later(name)
    materials.update(file="")


def _lock_draft(study: Study) -> None:
    if not Study.objects.select_for_update().filter(id=study.id, state=Study.State.DRAFT).exists():
        raise RefusalError("This study has been launched, so its pictures are frozen.", 409)
