"""The changes that a researcher makes to a study, from its creation to its close. `tasks` makes the pictures."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from compositor.core.licences import Licence
from compositor.core.photo import PhotoError
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.intake import Arrival, checked, plain
from webapp.storage import NewFiles, delete_later, new_files
from webapp.studies import plan
from webapp.studies.models import KINDS, UPLOADED, Condition, Material, Stimulus, Study

Role = Stimulus.Role
State = Study.State

TRANSITIONS = {
    "launch": ({State.DRAFT}, State.RUNNING),
    "pause": ({State.RUNNING}, State.PAUSED),
    "resume": ({State.PAUSED}, State.RUNNING),
    "close": ({State.RUNNING, State.PAUSED}, State.CLOSED),
}
"""For each action: the states that it may start from, and the one that it leads to."""


@dataclass
class Changes:
    """What to give a draft. Whatever is left out stays as it is."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Study`."""
    kinds: Collection[str] | None = None
    """All its conditions but other systems', as keys of `KINDS`."""
    backgrounds: Iterable[Arrival] = ()
    real: Iterable[Arrival] = ()
    uploaded: Mapping[str, Iterable[Arrival]] = field(default_factory=dict)
    """Other systems' pictures, by the system's name. Each is named after its background."""
    removed: Collection[str] = ()
    """The names of other systems to take out."""


@transaction.atomic
def create(changes: Changes) -> Study:
    study = Study.objects.create(**changes.settings)
    return change(study, changes)


@transaction.atomic
def change(study: Study, changes: Changes) -> Study:
    """Apply the changes to a draft, start making whatever pictures it then lacks, and return it."""
    study = _locked_idle_draft(study)
    _set_settings(study, changes.settings)
    _set_conditions(study, changes)
    study.participants.filter(preview=True).delete()
    with new_files() as files:
        _store_photos(study, Material.Role.BACKGROUND, changes.backgrounds, files)
        _store_photos(study, Material.Role.REAL, changes.real, files)
        for name, arrivals in changes.uploaded.items():
            _store_uploads(study.conditions.get(name=name), arrivals, files)
        build(study)
    return study


@transaction.atomic
def drop(study: Study, photos: Iterable[int]) -> None:
    """Take the photos with these ids out of every condition of a draft. Spare ones take their places."""
    study = _locked_idle_draft(study)
    discard(study.materials.filter(id__in=list(photos), condition=None), plan.BY_RESEARCHER)
    build(study)


def discard(photos: QuerySet[Material], reason: str) -> None:
    """Delete the photos' pictures, and note why."""
    Stimulus.objects.filter(material__in=photos).delete()
    photos.update(dropped=reason)


@transaction.atomic
def build(study: Study) -> None:
    """Go on making a draft's pictures. A photo on which the worker failed is dropped."""
    study = _locked_draft(study)
    failed = Job.objects.filter(lane=study.lane, status=Job.Status.FAILED)
    for job in failed.filter(code=500):
        discard(study.materials.filter(id=job.arguments.get("material")), job.error)
    failed.delete()
    _delete_surplus(study)
    if not plan.is_building(study):
        queue_step(study)


def queue_step(study: Study) -> None:
    queue.enqueue([Job(kind=Job.Kind.STUDY, arguments={"study": str(study.id)})], study.lane)


@transaction.atomic
def pick(study: Study, chosen: Iterable[Stimulus]) -> None:
    """Make each of these the test picture among its top 8."""
    _locked_draft(study)
    for stimulus in chosen:
        rivals = study.stimuli.filter(condition=stimulus.condition_id, material=stimulus.material_id)
        rivals.update(role=Role.OPTION)
        rivals.filter(id=stimulus.id).update(role=Role.TEST)


@transaction.atomic
def transition(study: Study, action: str) -> None:
    """Do one of `TRANSITIONS`."""
    if action == "launch":
        if obstacles := plan.obstacles(_locked_draft(study)):
            raise RefusalError(" ".join(obstacles), 409)
        study.stimuli.filter(role=Role.OPTION).delete()
        _delete_originals(study.materials.all())
    before, after = TRANSITIONS[action]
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
    Material.objects.filter(id__in=photos).update(dropped=plan.PURGED)
    _delete_originals(own_photo)


def _set_settings(study: Study, settings: Mapping[str, Any]) -> None:
    """Every picture depends on `people` and `silhouettes`, so a change of either starts them afresh."""
    before = (study.people, study.silhouettes)
    for name, value in settings.items():
        setattr(study, name, value)
    study.save()
    if (study.people, study.silhouettes) != before:
        study.stimuli.all().delete()
        _try_again(study.materials.filter(condition=None))


def _set_conditions(study: Study, changes: Changes) -> None:
    for name in changes.removed:
        if not study.conditions.filter(kind=UPLOADED, name=name).exists():
            raise RefusalError(f"The study has no other system named “{name}”.", 400)
    unwanted = Q(kind=UPLOADED, name__in=changes.removed)
    if changes.kinds is not None:
        unwanted |= ~Q(kind__in=[*changes.kinds, UPLOADED])
    deleted, _ = study.conditions.filter(unwanted).delete()
    if deleted:
        _try_again(study.materials.filter(role=Material.Role.BACKGROUND))
    for kind in changes.kinds or ():
        study.conditions.get_or_create(kind=kind, defaults={"name": KINDS[kind]})
    for name in changes.uploaded:
        study.conditions.get_or_create(kind=UPLOADED, name=name)
    names = list(study.conditions.values_list("name", flat=True))
    if not names or len(set(names)) < len(names):
        raise RefusalError("Choose at least one condition, and give each a name of its own.", 400)


def _store_photos(study: Study, role: str, arrivals: Iterable[Arrival], files: NewFiles) -> None:
    known = set(study.materials.filter(condition=None).values_list("sha256", flat=True))
    for arrival in arrivals:
        photo = _stored(Material(study=study, role=role), arrival, files, known)
        known.add(photo.sha256)


def _store_uploads(condition: Condition, arrivals: Iterable[Arrival], files: NewFiles) -> None:
    """Each replaces the condition's earlier pictures of that name."""
    study = condition.study
    earlier = list(study.materials.filter(condition=condition))
    stems = set()
    for arrival in arrivals:
        upload = _stored(Material(study=study, role=Material.Role.UPLOADED, condition=condition), arrival, files)
        if not upload.dropped:
            stems.add(upload.stem)
    study.materials.filter(id__in=[upload.pk for upload in earlier if upload.stem in stems]).delete()
    backgrounds = [one.pk for one in study.materials.filter(role=Material.Role.BACKGROUND) if one.stem in stems]
    condition.stimuli.filter(material__in=backgrounds).delete()
    _try_again(study.materials.filter(id__in=backgrounds, dropped__endswith=plan.UNMATCHED))


def _stored(material: Material, arrival: Arrival, files: NewFiles, known: Collection[str] = ()) -> Material:
    """The material, saved with the arrival's file; or as dropped, if that is unusable or its SHA-256 is `known`."""
    material.name = plain(arrival.name)
    try:
        if arrival.credit and arrival.credit.licence is Licence.NO_DERIVS:
            raise PhotoError("Its licence is NoDerivs.")
        content = checked(arrival)
        material.sha256 = hashlib.sha256(content).hexdigest()
        if material.sha256 in known:
            raise PhotoError("It is a copy of another photo in this study.")
    except PhotoError as error:
        material.dropped = str(error)
    else:
        material.credit = str(arrival.credit or "")
        files.add(material.file, "upload", content)
    material.save()
    return material


def _try_again(photos: QuerySet[Material]) -> None:
    """Give another chance to those of these photos that were dropped as their pictures were made."""
    photos.exclude(file="").exclude(dropped__in=[plan.BY_RESEARCHER, plan.PURGED]).update(dropped="")


def _delete_surplus(study: Study) -> None:
    """Delete the pictures that the settings have no place for. Their photos become spares."""
    study.stimuli.filter(id__in=[fake.id for fake in plan.repeated_fakes(study)]).delete()
    study.stimuli.filter(material__in=list(plan.test_backgrounds(study)[study.pictures :])).delete()
    for real in (True, False):
        places = plan.wanted(study, real)
        for picture in plan.single_pictures(study, real):
            places[picture.role] -= 1
            if places[picture.role] < 0:
                picture.delete()


def _delete_originals(photos: QuerySet[Material]) -> None:
    for name in photos.values_list("file", flat=True):
        delete_later(name)
    photos.update(file="")


def _locked_draft(study: Study) -> Study:
    """The study as it is stored, locked until the transaction ends. Raises RefusalError unless it is a draft."""
    draft = Study.objects.select_for_update().filter(id=study.id, state=State.DRAFT).first()
    if draft is None:
        raise RefusalError("This study has been launched, so its pictures are frozen.", 409)
    return draft


def _locked_idle_draft(study: Study) -> Study:
    draft = _locked_draft(study)
    if plan.is_building(draft):
        raise RefusalError("The pictures are still being made. Change the study once they are done.", 409)
    return draft
