"""One short step in building a study: the pictures of one background, one real photo, or one obvious fake."""

from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from compositor.analysis.scene import Scene
from compositor.compose import compose, top8
from compositor.core.document import Brief, Document
from compositor.core.geometry import Array
from compositor.core.photo import Photo, PhotoError, decode
from compositor.networks.bundle import Networks
from compositor.people.cut import CutError
from compositor.people.detection import outline, people_in
from compositor.render.picture import Renderer
from compositor.research import stimuli
from compositor.research.evaluation.data import seed_for
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.database import DatabasePool
from webapp.pool.models import Segment
from webapp.pool.purge import refuse_purged
from webapp.storage import NewFiles
from webapp.studies import setup
from webapp.studies.models import BEST_OF_8, REAL, UPLOADED, Condition, Material, Stimulus, Study

Role = Stimulus.Role
_POOL = DatabasePool()
"""The common pool alone: nobody's private people are in a study."""
_TOO_FEW = "placed too few people."
_NOTICEABLE = 0.15
"""Of the picture's height, for someone in a real photo."""


class RenderedStimulus(NamedTuple):
    pixels: Array
    role: str
    condition: Condition | None = None
    document: Document | None = None
    real: bool = False
    rank: int = 0


def step(job: Job, networks: Networks, files: NewFiles) -> None:
    row, made = Study.objects.filter(id=job.arguments["study"], state=Study.State.DRAFT), []
    material, role = _next(study) if (study := row.first()) else (None, "")
    if material:
        before = material.dropped
        queue.held(job).update(arguments=job.arguments | {"material": material.pk})
        try:
            made = (
                _real(material, role, networks)
                if material.role == Material.Role.REAL
                else _fakes(material, role, networks)
            )
        except (PhotoError, CutError) as error:
            material.dropped = str(error)
    with queue.finishing(job):
        if material and row.select_for_update().exists():
            refuse_purged([one.document for one in made if one.document])
            for one in made:
                _save(material, one, files)
            is_used = bool(made) and (role == Role.TEST or material.role == Material.Role.REAL)
            Material.objects.filter(id=material.pk, dropped=before).update(
                used=material.used or is_used, dropped=material.dropped
            )
            if made or material.dropped != before:
                setup.queue_step(material.study)


def _next(study: Study) -> tuple[Material | None, str]:
    fresh = study.materials.filter(used=False, dropped="")
    if setup.backgrounds_lacking(study) > 0 and (found := fresh.filter(role=Material.Role.BACKGROUND).first()):
        return found, Role.TEST
    if (roles := setup.lacking(study, real=True)) and (found := fresh.filter(role=Material.Role.REAL).first()):
        return found, roles[0]
    if roles := setup.lacking(study, real=False):
        # Spare backgrounds first, so that nobody sees a place twice.
        backgrounds = study.materials.filter(role=Material.Role.BACKGROUND, sha256__gt="").exclude(file="")
        faked = list(setup.live(study).filter(condition=None).values_list("material", flat=True))
        usable = [m for m in backgrounds if not m.dropped or m.dropped.endswith(_TOO_FEW)]
        return min(usable, key=lambda m: (faked.count(m.pk), m.used), default=None), roles[0]
    return None, ""


def _fakes(material: Material, role: str, networks: Networks) -> list[RenderedStimulus]:
    study, photo = material.study, stimuli.framed(_photo(material))
    brief, renderer = Brief(people=study.people, silhouettes=study.silhouettes), Renderer(_POOL.cutout)
    number = int(material.sha256[:7], 16)
    if role != Role.TEST:
        photo = Photo(np.ascontiguousarray(photo.pixels[:, ::-1])) if material.used else photo
        document = stimuli.obvious_fake(
            Scene.of(photo, networks), brief.but(seed=number + study.stimuli.count()), _POOL
        )
        return [RenderedStimulus(renderer.render(document, photo).pixels, role, None, document)] * _is_full(document)

    scene, made = Scene.of(photo, networks), []
    for condition in study.conditions.exclude(kind=REAL):
        if condition.kind == UPLOADED:
            made.append(RenderedStimulus(stimuli.framed(_photo(_match(material, condition))).pixels, role, condition))
            continue
        if condition.kind == BEST_OF_8:
            documents = top8(scene, brief.but(method="paper"), _POOL)
        else:
            documents = [compose(scene, brief.but(method=condition.kind, seed=seed_for(condition.kind, number)), _POOL)]
        if not (documents := list(filter(_is_full, documents))):
            raise CutError(f"“{condition}” {_TOO_FEW}")
        for rank, document in enumerate(documents):
            kind = Role.OPTION if condition.kind == BEST_OF_8 else role
            made.append(RenderedStimulus(renderer.render(document, photo).pixels, kind, condition, document, rank=rank))
    return made


def _is_full(document: Document) -> bool:
    """Whether it has everybody, and nobody as the grey shape that stands in for a photo that could not be fetched."""
    shapes = Segment.objects.filter(key__in=[person.segment for person in document.people], silhouette=True)
    return len(document.people) == document.brief.people and (document.brief.silhouettes or not shapes.exists())


def _real(material: Material, role: str, networks: Networks) -> list[RenderedStimulus]:
    study, whole = material.study, _photo(material)
    if Segment.objects.common().filter(photo_sha256=material.sha256).exists():
        raise CutError("Someone in the pool was cut from it.")
    largest = people_in(Scene.of(whole, networks))[:1]
    photo = stimuli.framed(whole, largest[0].centre if largest else None)
    people = [box for box in people_in(Scene.of(photo, networks)) if box.height >= _NOTICEABLE * photo.size[1]]
    if len(people) < study.people:
        raise CutError(f"Fewer than {study.people} people can be seen in it." if people else "Nobody was found in it.")
    pixels = photo.pixels
    if study.silhouettes:
        for box in sorted(people, key=lambda box: box.margin(photo.size) < 2)[: study.people]:
            pixels = stimuli.whitened(pixels, *outline(networks, photo.pixels, box))
    return [RenderedStimulus(pixels, role, study.conditions.get(kind=REAL) if role == Role.TEST else None, real=True)]


def _match(background: Material, condition: Condition) -> Material:
    def stem(material: Material) -> str:
        return PurePosixPath(material.name).stem.casefold()

    found = [
        m for m in background.study.materials.filter(condition=condition, dropped="") if stem(m) == stem(background)
    ]
    if len(found) != 1:
        raise CutError(f"“{condition}” has {'several pictures' if found else 'no picture'} of this name.")
    return found[0]


def _photo(material: Material) -> Photo:
    with material.file.open("rb") as file:
        return decode(file)


def _save(material: Material, made: RenderedStimulus, files: NewFiles) -> None:
    people = made.document.people if made.document else []
    stimulus = Stimulus(
        study=material.study,
        material=material,
        segments=[person.segment for person in people],
        credits=list(filter(None, [material.credit, *(str(person.credit) for person in people)])),
        **{name: getattr(made, name) for name in ("role", "condition", "real", "rank")},
    )
    files.add(stimulus.file, "jpg", stimuli.encoded(made.pixels))
    stimulus.save()
