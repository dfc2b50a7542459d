"""What a draft study has and lacks, and which pictures to make next.

A background serves once: for the test pictures of every condition, or for one obvious fake. A participant who met a
place twice could tell which people had been added to it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from webapp.jobs.models import Job
from webapp.studies.models import (
    BEST_OF_8,
    EXAMPLES,
    PRACTICE,
    REAL,
    UPLOADED,
    Condition,
    Material,
    Stimulus,
    Study,
)

Role = Stimulus.Role

# Why a photo was dropped. The first two follow a condition's name, and leave a background fit for an obvious fake.
TOO_FEW_PEOPLE = "placed too few people."
UNMATCHED = "of this name."
BY_RESEARCHER = "The researcher dropped it."
PURGED = "Someone in it was purged."

# Guesses, for the estimate of a study's length.
_SECONDS_PER_PICTURE = 3.5
_MINUTES_TO_READ = 2


class Step(NamedTuple):
    """The pictures to make of one photo: one in this role, or of a test background one for each of the conditions."""

    material: Material
    role: str
    conditions: Sequence[Condition] = ()


class Estimate(NamedTuple):
    """Before those who fail or leave are replaced. `pictures`, `minutes` and `at_most` are for one participant."""

    participants: int
    pictures: int
    minutes: int
    at_most: int
    total: int


def next_step(study: Study) -> Step | None:
    """None if the study is complete, or has no photo left to go on with."""
    uploads = uploads_by_name(study)
    for background, conditions in missing_conditions(study).items():
        possible = [one for one in conditions if one.kind != UPLOADED or len(uploads[one.pk, background.stem]) == 1]
        if possible:
            return Step(background, Role.TEST, possible)
    spare = _unused(study).filter(dropped="")
    needs_backgrounds = backgrounds_lacking(study) > 0
    if needs_backgrounds and (photo := spare.filter(role=Material.Role.BACKGROUND).first()):
        return Step(photo, Role.TEST, list(study.conditions.exclude(kind=REAL)))
    if (roles := lacking(study, real=True)) and (photo := spare.filter(role=Material.Role.REAL).first()):
        return Step(photo, roles[0])
    if not needs_backgrounds and (roles := lacking(study, real=False)) and (photo := _fit_for_fakes(study).first()):
        return Step(photo, roles[0])
    return None


def is_building(study: Study) -> bool:
    return Job.objects.unfinished().filter(lane=study.lane).exists()


def test_backgrounds(study: Study) -> QuerySet[Material]:
    """The backgrounds that the conditions share."""
    pictures = study.live_stimuli.filter(real=False).exclude(condition=None)
    return study.materials.filter(id__in=pictures.values("material"))


def backgrounds_lacking(study: Study) -> int:
    """How many more test backgrounds it needs."""
    if not study.conditions.exclude(kind=REAL).exists():
        return 0
    return max(study.pictures - test_backgrounds(study).count(), 0)


def missing_conditions(study: Study) -> dict[Material, list[Condition]]:
    """For each test background, the conditions that have no picture of it, such as one that was added later."""
    made = set(study.live_stimuli.values_list("material", "condition"))
    conditions = list(study.conditions.exclude(kind=REAL))
    return {
        background: [condition for condition in conditions if (background.pk, condition.pk) not in made]
        for background in test_backgrounds(study)
    }


def uploads_by_name(study: Study) -> defaultdict[tuple[int | None, str], list[Material]]:
    """Other systems' pictures, by their condition's id and their `stem`."""
    uploads = defaultdict(list)
    for upload in study.materials.filter(role=Material.Role.UPLOADED, dropped=""):
        uploads[upload.condition_id, upload.stem].append(upload)
    return uploads


def single_pictures(study: Study, real: bool) -> QuerySet[Stimulus]:
    """The real photos, or the obvious fakes: the pictures that each take a photo of their own."""
    pictures = study.live_stimuli.filter(real=real).order_by("material", "id")
    return pictures if real else pictures.filter(condition=None)


def wanted(study: Study, real: bool) -> Counter[str]:
    """How many real photos, or obvious fakes, it needs in each role."""
    counts: Counter[str] = Counter({Role.CONTROL: study.controls, Role.PRACTICE: PRACTICE})
    if real and study.silhouettes:
        counts[Role.EXAMPLE] = EXAMPLES
    if real and study.conditions.filter(kind=REAL).exists():
        counts[Role.TEST] = study.pictures
    return counts


def lacking(study: Study, real: bool) -> list[str]:
    """The role of each real photo, or obvious fake, that is still to be made."""
    made = Counter(single_pictures(study, real).values_list("role", flat=True))
    return list((wanted(study, real) - made).elements())


def steps_left(study: Study) -> int:
    """How many photos are still to be made into pictures, if none is dropped."""
    incomplete = sum(1 for conditions in missing_conditions(study).values() if conditions)
    return incomplete + backgrounds_lacking(study) + len(lacking(study, real=True)) + len(lacking(study, real=False))


def repeated_fakes(study: Study) -> list[Stimulus]:
    """The obvious fakes whose background another picture has too. A draft made by 0.2.0 may have some."""
    seen = set(test_backgrounds(study).values_list("id", flat=True))
    repeated = []
    for fake in single_pictures(study, real=False):
        if fake.material_id in seen:
            repeated.append(fake)
        seen.add(fake.material_id)
    return repeated


def obstacles(study: Study) -> list[str]:
    """All that stands in the way of launching, as sentences."""
    if is_building(study):
        return ["The pictures are still being made."]
    return shortages(study) + choices_left(study)


def shortages(study: Study) -> list[str]:
    """The pictures that could not be made, as sentences."""
    found = [job.error for job in Job.objects.filter(lane=study.lane, status=Job.Status.FAILED)]
    fakes = len(lacking(study, real=False))
    if count := backgrounds_lacking(study) + max(fakes - _fit_for_fakes(study).count(), 0):
        found.append(f"It needs {count} more backgrounds.")
    if count := len(lacking(study, real=True)):
        found.append(f"It needs {count} more real photos with people in them.")
    missing = missing_conditions(study)
    for condition in study.conditions.all():
        if names := [background.name for background, conditions in missing.items() if condition in conditions]:
            found.append(f"“{condition}” needs one picture for each of {', '.join(names)}. Add them, or drop those.")
    if count := len(repeated_fakes(study)):
        found.append(f"{count} obvious fakes repeat a background. Go on building, and they are made again.")
    if fakes and not found:
        found.append("Too few obvious fakes could be made. Add people to the pool, and go on building.")
    return found


def choices_left(study: Study) -> list[str]:
    """What the researcher has still to decide, as sentences."""
    found = []
    options = study.live_stimuli.filter(condition__kind=BEST_OF_8)
    picked = options.filter(role=Role.TEST).values("material")
    if count := options.exclude(material__in=picked).values("material").distinct().count():
        found.append(f"The best of the top 8 is still to be picked for {count} backgrounds.")
    if study.is_prolific and not study.completion_code:
        found.append("Prolific needs a completion code.")
    return found


def estimate(study: Study) -> Estimate:
    participants = study.opinions * study.conditions.count()
    pictures = study.pictures + 2 * (study.controls + PRACTICE)
    minutes = _MINUTES_TO_READ + pictures * min(_SECONDS_PER_PICTURE, study.seconds) / 60
    at_most = _MINUTES_TO_READ + pictures * study.seconds / 60
    return Estimate(participants, pictures, round(minutes), round(at_most), round(participants * minutes))


def _unused(study: Study) -> QuerySet[Material]:
    return study.materials.exclude(file="").exclude(id__in=study.live_stimuli.values("material"))


def _fit_for_fakes(study: Study) -> QuerySet[Material]:
    """Unused backgrounds. Those that the conditions could not use come first, so that spares are left."""
    fit = Q(dropped="") | Q(dropped__endswith=TOO_FEW_PEOPLE) | Q(dropped__endswith=UNMATCHED)
    return _unused(study).filter(fit, role=Material.Role.BACKGROUND).order_by("-dropped", "id")
