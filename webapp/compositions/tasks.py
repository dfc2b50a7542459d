"""The jobs that make, change and export pictures."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import F
from pydantic import TypeAdapter

from compositor.analysis.scene import NeedsNetworksError, Scene
from compositor.compose import compose, top8, with_plane
from compositor.core.document import MAX_PEOPLE, Document
from compositor.core.geometry import Array
from compositor.core.known import Known
from compositor.core.photo import Photo, decode, shrunk
from compositor.core.spots import Sampling
from compositor.editing import AnyEdit
from compositor.editing.context import EditContext, analysed
from compositor.editing.knowing import told
from compositor.editing.people import Swap
from compositor.editing.recasting import shuffled
from compositor.editing.setting import on_new_background
from compositor.export import write
from compositor.export.flat import PREVIEW_SIDE, encode, preview
from compositor.export.source import ExportSource
from compositor.methods import METHODS
from compositor.render.picture import Renderer
from compositor.where.layout import Constraints
from compositor.who.casting import CROWD
from webapp.compositions.caches import delete_old_exports, delete_old_previews
from webapp.compositions.known import changed, delete_uploads
from webapp.compositions.models import Background, Composition, Export, Patch, PictureJob, Revision
from webapp.compositions.submitting import STALE, warm_for
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool.database import DatabasePool
from webapp.pool.files import png, read_cutout, read_stored, remember_cutout
from webapp.pool.models import Segment
from webapp.pool.purge import refuse_purged
from webapp.storage import NewFiles, delete_later

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

_PREVIEWS = Renderer(read_cutout, remember=2 * MAX_PEOPLE)
_WARMED_AT_ONCE = 8
"""People."""
_EDITS = TypeAdapter(list[AnyEdit])


def revise(claimed: Job, networks: "Networks | None", files: NewFiles) -> None:
    job = _picture_job(claimed)
    queue.advance(job, Job.Stage.READING)
    background = job.background
    patches: list[Patch] = []
    photo = cache(background.photo)
    scene = _scene(background.analysis.name, networks) if background.analysis else Scene.of(photo(), networks)

    def store_patch(rgba: Array) -> str:
        patch = Patch(composition_id=job.composition_id)
        patches.append(patch)
        files.add(patch.file, "png", png(rgba))
        remember_cutout(str(patch.file.name), rgba)
        return str(patch.file.name)

    earlier = job.base.document if job.base else None
    changes = job.arguments.get("known", {})
    known = changed(earlier.known if earlier else Known(), changes, scene.photo_size, store_patch)
    # A new background may have another size, so it is told once the document has been resized.
    if job.kind != Job.Kind.BACKGROUND:
        scene.know(known, read_cutout)

    queue.advance(job, Job.Stage.CASTING)
    context = EditContext(analysed(scene), DatabasePool(job.composition.owner_id), photo, store_patch)
    with ThreadPoolExecutor(1) as other_core:
        small = None if background.small else other_core.submit(_store_for_screen, photo(), background, files)
        documents = _documents(job, context, known)

    queue.advance(job, Job.Stage.RENDERING)
    if small:
        small.result()
    revisions = [
        Revision.of(
            with_plane(document, scene), composition=job.composition, background=background, made_by=job, undo=job.base
        )
        for document in documents
    ]
    for revision in revisions:
        _draw(revision, files, job.base)

    with _finishing(job, documents) as composition:
        if composition.current_id != job.base_id:
            raise RefusalError(STALE, 409)
        if scene.changed:
            if background.analysis:
                composition.grow(-background.analysis.size)
                delete_later(background.analysis.name)
            files.add(background.analysis, "npz", scene.dump())
            background.save()
        if revisions:
            Patch.objects.bulk_create(patches)
            composition.current = Revision.objects.bulk_create(revisions)[0]
            composition.save(update_fields=["current"])
            _count_swaps(job)
            delete_old_previews(composition)
        composition.grow(files.size)
        delete_uploads(changes, composition)
    # A photo with others behind it is one of a batch, or its site has no time to spare.
    if revisions and job.queue == Job.Queue.NETWORK and not queue.is_wanted(job.queue):
        warm_for(revisions[0])


def export(claimed: Job, _: "Networks | None", files: NewFiles) -> None:
    job = _picture_job(claimed)
    queue.advance(job, Job.Stage.RENDERING)
    assert job.base, "An export is of a revision."
    delete_old_exports()
    format = job.arguments["format"]
    renderer = Renderer(read_cutout)
    source = ExportSource(job.base.document, job.background.photo(), renderer, job.composition.file_name("jpg"))
    # Stored first: a large file takes a while, and the transaction locks the composition against edits.
    result = Export(revision=job.base, format=format)
    with TemporaryFile() as content:
        write(format, source, content)
        content.flush()
        files.add(result.file, format, File(content))
    with _finishing(job, [job.base.document]):
        if job.base.exports.filter(format=format).exists():
            delete_later(result.file.name)
        else:
            result.save()


def redraw(claimed: Job, _: "Networks | None", files: NewFiles) -> None:
    """Draw a preview, and store it if it was deleted."""
    job = _picture_job(claimed)
    assert job.base
    _draw(job.base, files)
    with _finishing(job, [job.base.document]) as composition:
        if Revision.objects.filter(id=job.base.pk, preview="").update(preview=job.base.preview.name):
            composition.grow(files.size)
        else:
            delete_later(job.base.preview.name)


def warm(claimed: Job, networks: "Networks | None", _: NewFiles) -> None:
    """Fill this worker's caches for a picture's next drag or shuffle. It steps aside for any edit that arrives."""
    job = _picture_job(claimed)
    # Whatever is missing here is for the edit itself to deal with.
    with suppress(NeedsNetworksError, FileNotFoundError):
        for _step in _warming(job, networks):
            if queue.is_wanted(job.queue):
                queue.put_back(job, job.queue)
                return
    with queue.finishing(job):
        pass


def _warming(job: PictureJob, networks: "Networks | None") -> Iterator[None]:
    """Pauses before each short step. Taken again, a step finds its results cached."""
    assert job.base
    document = job.base.document
    scene = _scene(job.background.analysis.name, networks)
    scene.know(document.known, read_cutout)
    context = EditContext(scene, DatabasePool(job.composition.owner_id), job.background.photo)
    photo = _small(job.background.small.name)
    for start in range(0, len(document.people), _WARMED_AT_ONCE):
        yield
        some = document.but(people=document.people[start : start + _WARMED_AT_ONCE])
        _PREVIEWS.layers(some.resized(photo.size), photo.profile)
        # Of a crowd, only those with a relief are worth lighting ahead.
        context.all_relit(
            some.but(people=[one for one in some.people if one.look.relief or len(document.people) <= CROWD])
        )
    yield
    constraints = Constraints.by(document.but(people=[]), scene)
    METHODS[document.brief.method].place(scene, document.brief.people, Sampling(0), constraints)


def _picture_job(claimed: Job) -> PictureJob:
    """The job with its composition, background and base, provided that this worker's claim on it stands."""
    rows = PictureJob.objects.filter(id__in=queue.held(claimed))
    if job := rows.select_related("composition", "background", "base").first():
        return job
    raise queue.JobLostError


@contextmanager
def _finishing(job: PictureJob, documents: list[Document]) -> Iterator[Composition]:
    """The transaction that saves the job's result. Yields the locked composition."""
    with queue.finishing(job, Composition.objects.filter(id=job.composition_id)) as composition:
        refuse_purged(documents)
        yield composition


def _documents(job: PictureJob, context: EditContext, known: Known) -> list[Document]:
    """The new documents: eight for a top 8, none for edits that changed nothing, and else one."""
    earlier = job.base.document if job.base else None
    if job.kind == Job.Kind.TOP8:
        return top8(context.scene, job.brief, context.pool, earlier)
    if earlier is None:
        return [compose(context.scene, job.brief, context.pool)]
    if job.kind == Job.Kind.COMPOSE:
        return [shuffled(earlier, context, job.brief)]
    if job.kind == Job.Kind.BACKGROUND:
        return [on_new_background(earlier, context)]
    document = told(earlier, context, known)
    for edit in _EDITS.validate_python(job.arguments["edits"]):
        document = edit.apply(document, context)
    return [] if document == earlier else [document]


def _count_swaps(job: PictureJob) -> None:
    swapped = {e.person for e in _EDITS.validate_python(job.arguments.get("edits", [])) if isinstance(e, Swap)}
    if job.base and swapped:
        keys = [person.segment for person in job.base.document.people if person.id in swapped]
        Segment.objects.common().filter(key__in=keys).update(swapped_out=F("swapped_out") + 1)


def _store_for_screen(photo: Photo, background: Background, files: NewFiles) -> None:
    """Store the small copy, and have it ready to draw on."""
    files.add(background.small, "jpg", encode(shrunk(photo, PREVIEW_SIDE), None, "jpg"))
    _small(background.small.name)


def _draw(revision: Revision, files: NewFiles, base: Revision | None = None) -> None:
    """Store its preview, which takes from that of `base` whatever has not changed."""
    earlier = None
    if base and base.preview and base.background_id == revision.background_id:
        with suppress(FileNotFoundError):
            earlier = base.document, read_stored(base.preview.name)
    photo = _small(revision.background.small.name)
    files.add(revision.preview, "jpg", preview(revision.document, photo, _PREVIEWS, earlier))


@lru_cache(maxsize=4)
def _scene(name: str, networks: "Networks | None") -> Scene:
    """A stored analysis. Kept between jobs, with what they worked out from it, since edits come in runs."""
    with default_storage.open(name) as file:
        return Scene.load(file, networks)


@lru_cache(maxsize=8)
def _small(name: str) -> Photo:
    with default_storage.open(name) as file:
        return decode(file)
