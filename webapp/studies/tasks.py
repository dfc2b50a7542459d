"""The job that makes a study's pictures: those of one photo at a time, after which it queues itself again."""

from typing import NamedTuple

from django.db.models import QuerySet

from compositor.analysis.scene import Scene
from compositor.compose import compose, top8
from compositor.core.document import Brief, Document
from compositor.core.geometry import Array
from compositor.core.photo import Photo, PhotoError, decode
from compositor.networks.bundle import Networks
from compositor.people.cut import CutError
from compositor.people.detection import people_in
from compositor.render.picture import Renderer
from compositor.research import silhouettes, stimuli
from compositor.research.evaluation.data import seed_for
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.database import DatabasePool
from webapp.pool.models import Segment
from webapp.pool.purge import refuse_purged
from webapp.storage import NewFiles
from webapp.studies import plan, setup
from webapp.studies.models import BEST_OF_8, REAL, UPLOADED, Condition, Material, Stimulus, Study

Role = Stimulus.Role
_POOL = DatabasePool()
"""The common pool alone: nobody's private people are in a study."""
_NOTICEABLE_HEIGHT = 0.15
"""The least height of someone in a real photo, as a share of the picture's. A rule of thumb."""


class RenderedStimulus(NamedTuple):
    pixels: Array
    """(480, 640, 3) uint8 sRGB."""
    role: str
    condition: Condition | None = None
    document: Document | None = None
    real: bool = False
    rank: int = 0


def step(job: Job, networks: Networks, files: NewFiles) -> None:
    draft = Study.objects.filter(id=job.arguments["study"], state=Study.State.DRAFT)
    study = draft.first()
    planned = plan.next_step(study) if study else None
    if planned is None:
        with queue.finishing(job):
            return
    material = planned.material
    # If the worker dies, `setup.build` finds here which photo to drop.
    queue.held(job).update(arguments=job.arguments | {"material": material.pk})
    pictures: list[RenderedStimulus] = []
    failure = ""
    try:
        pictures = _render(planned, networks)
    except (PhotoError, CutError) as error:
        failure = str(error)

    with queue.finishing(job, guarded=draft):
        photo = Material.objects.filter(id=material.pk).exclude(dropped=plan.PURGED)
        if failure:
            setup.discard(photo, failure)
        elif photo.exists():
            refuse_purged([picture.document for picture in pictures if picture.document])
            for picture in pictures:
                _save(material, picture, files)
        if pictures or failure:
            setup.queue_step(material.study)


def _render(planned: plan.Step, networks: Networks) -> list[RenderedStimulus]:
    """Raises PhotoError or CutError, with the reason, for a photo that must be dropped."""
    material = planned.material
    if material.role == Material.Role.REAL:
        return [_real_photo(material, planned.role, networks)]
    if planned.role != Role.TEST:
        return _obvious_fake(material, planned.role, networks)
    pictures = [_uploaded(material, condition) for condition in planned.conditions if condition.kind == UPLOADED]
    if methods := [condition for condition in planned.conditions if condition.kind != UPLOADED]:
        photo = stimuli.framed(_decoded(material))
        scene = Scene.of(photo, networks)
        for condition in methods:
            pictures += _composites(material, condition, photo, scene)
    return pictures


def _composites(background: Material, condition: Condition, photo: Photo, scene: Scene) -> list[RenderedStimulus]:
    """A method's test picture, or the options of a top 8."""
    brief = _brief(background)
    if condition.kind == BEST_OF_8:
        role = Role.OPTION
        documents = top8(scene, brief.but(method="paper"), _POOL)
    else:
        role = Role.TEST
        documents = [compose(scene, brief.but(method=condition.kind, seed=seed_for(condition.kind, brief.seed)), _POOL)]
    documents = [document for document in documents if _has_everybody(document)]
    if not documents:
        raise CutError(f"“{condition}” {plan.TOO_FEW_PEOPLE}")
    return [
        RenderedStimulus(_drawn(document, photo), role, condition, document, rank=rank)
        for rank, document in enumerate(documents)
    ]


def _obvious_fake(background: Material, role: str, networks: Networks) -> list[RenderedStimulus]:
    """One picture, or none if the pool has too few people."""
    photo = stimuli.framed(_decoded(background))
    cast = background.study.live_stimuli.values_list("segments", flat=True)
    familiar = {segment for segments in cast for segment in segments}
    document = stimuli.obvious_fake(Scene.of(photo, networks), _brief(background), _POOL, familiar)
    return [RenderedStimulus(_drawn(document, photo), role, document=document)] if _has_everybody(document) else []


def _uploaded(background: Material, condition: Condition) -> RenderedStimulus:
    matches = plan.uploads_by_name(background.study)[condition.pk, background.stem]
    if len(matches) != 1:
        raise CutError(f"“{condition}” has {'several pictures' if matches else 'no picture'} {plan.UNMATCHED}")
    try:
        return RenderedStimulus(stimuli.framed(_decoded(matches[0])).pixels, Role.TEST, condition)
    except PhotoError as error:
        raise CutError(f"“{condition}” has no readable picture {plan.UNMATCHED}") from error


def _real_photo(material: Material, role: str, networks: Networks) -> RenderedStimulus:
    study = material.study
    if Segment.objects.common().filter(photo_sha256=material.sha256).exists():
        raise CutError("Someone in the pool was cut from it.")
    whole = _decoded(material)
    everybody = people_in(Scene.of(whole, networks))
    photo = stimuli.framed(whole, everybody[0].centre if everybody else None)
    scene = Scene.of(photo, networks)
    people = [box for box in people_in(scene) if box.height >= _NOTICEABLE_HEIGHT * photo.size[1]]
    if len(people) < study.people:
        raise CutError(f"Fewer than {study.people} people can be seen in it." if people else "Nobody was found in it.")
    if study.silhouettes:
        photo = silhouettes.painted(photo, silhouettes.whole_people(photo, scene, people, study.people))
    condition = study.conditions.get(kind=REAL) if role == Role.TEST else None
    return RenderedStimulus(photo.pixels, role, condition, real=True)


def _brief(background: Material) -> Brief:
    """Its seed follows from the photo's content, so that a background always gets the same people."""
    study = background.study
    return Brief(people=study.people, silhouettes=study.silhouettes, seed=int(background.sha256[:7], 16))


def _has_everybody(document: Document) -> bool:
    """Whether it has all its people, and none as the grey shape that stands in for a photo that was not fetched."""
    shapes = _segments(document).filter(silhouette=True)
    return len(document.people) == document.brief.people and (document.brief.silhouettes or not shapes.exists())


def _segments(document: Document) -> QuerySet[Segment]:
    return Segment.objects.filter(key__in=[person.segment for person in document.people])


def _drawn(document: Document, photo: Photo) -> Array:
    if document.brief.silhouettes:
        document = silhouettes.with_soft_mattes(document, dict(_segments(document).values_list("key", "cutouts")))
    return Renderer(_POOL.cutout).render(document, photo).pixels


def _decoded(material: Material) -> Photo:
    with material.file.open("rb") as file:
        return decode(file)


def _save(material: Material, picture: RenderedStimulus, files: NewFiles) -> None:
    people = picture.document.people if picture.document else []
    credits = [material.credit, *(str(person.credit) for person in people)]
    stimulus = Stimulus(
        study=material.study,
        material=material,
        condition=picture.condition,
        role=picture.role,
        real=picture.real,
        rank=picture.rank,
        segments=[person.segment for person in people],
        credits=[credit for credit in credits if credit],
    )
    files.add(stimulus.file, "jpg", stimuli.encoded(picture.pixels))
    stimulus.save()
