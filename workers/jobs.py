"""What each kind of job does."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.db.models.fields.files import FieldFile
from pydantic import TypeAdapter

from compositor import export
from compositor.compose import compose, top8, with_plane
from compositor.document import MAX_PEOPLE, Brief, Document
from compositor.editing import AnyEdit
from compositor.editing.desk import Desk, EditError, analysed
from compositor.editing.setting import on_new_background
from compositor.export.flat import PREVIEW_SIDE, Work, encode, preview
from compositor.networks.catalogue import DownloadError
from compositor.photo import Photo, PhotoError, decode, shrunk
from compositor.render.picture import Renderer
from compositor.scene import NeedsNetworksError, Scene
from webapp.compositions import queue
from webapp.compositions.models import Export, Job, Revision
from webapp.pool.database import DatabasePool

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

logger = logging.getLogger(__name__)
_POOL = DatabasePool()
_PREVIEWS = Renderer(_POOL.cutout, remember=3 * MAX_PEOPLE)
_EDITS = TypeAdapter(list[AnyEdit])


def run(job: Job, networks: "Networks | None") -> None:
    """Do a claimed job, and leave it done, failed, or with the worker that can do it."""
    try:
        with _new_files() as files:
            if job.kind == Job.Kind.EXPORT:
                _export(job, files)
            else:
                _revise(job, networks, files)
    except queue.JobLostError:
        logger.info("%s was deleted or taken over.", job)
    except NeedsNetworksError:
        queue.hand_to_network_worker(job)
    except (PhotoError, EditError, DownloadError, queue.JobFailedError) as error:
        queue.fail(queue.held(job), str(error))
    except OperationalError:
        logger.warning("%s lost Postgres, and will be tried again.", job)
    except Exception:
        logger.exception("%s failed.", job)
        queue.fail(queue.held(job), queue.OUR_FAULT)


class NewFiles(list[str]):
    """The files that a job has stored."""

    def add(self, field: FieldFile, suffix: str, content: bytes) -> None:
        field.save(f"file.{suffix}", ContentFile(content), save=False)
        self.append(str(field.name))


@contextmanager
def _new_files() -> Iterator[NewFiles]:
    """Deletes them if the job does not finish. A lost connection may hide a commit, so then they stay."""
    files = NewFiles()
    try:
        yield files
    except OperationalError:
        raise
    except BaseException:
        for name in files:
            default_storage.delete(name)
        raise


def _revise(job: Job, networks: "Networks | None", files: NewFiles) -> None:
    queue.advance(job, Job.Stage.READING)
    background = job.background
    photo = cache(background.photo)
    scene = background.scene(networks) if background.analysis else Scene.of(photo(), networks)

    queue.advance(job, Job.Stage.CASTING)
    documents = _documents(job, Desk(analysed(scene), _POOL, photo))

    queue.advance(job, Job.Stage.RENDERING)
    if not background.small:
        files.add(background.small, "jpg", encode(shrunk(photo(), PREVIEW_SIDE), None, "jpg"))
    revisions = [
        Revision(composition=job.composition, background=background, made_by=job, undo=job.base, content=content)
        for content in (with_plane(document, scene).model_dump(mode="json") for document in documents)
    ]
    for revision in revisions:
        files.add(revision.preview, "jpg", preview(revision.document, _small(background.small.name), _PREVIEWS))

    with queue.finishing(job) as composition:
        if scene.changed:
            if outdated := background.analysis.name:
                transaction.on_commit(lambda: default_storage.delete(outdated))
            files.add(background.analysis, "npz", scene.dump())
            background.save()
        if revisions:
            composition.current = Revision.objects.bulk_create(revisions)[0]
            composition.save()


def _documents(job: Job, desk: Desk) -> list[Document]:
    """None, if edits changed nothing."""
    earlier = job.base.document if job.base else None
    if job.kind == Job.Kind.TOP8:
        return top8(desk.scene, Brief(**job.arguments), desk.pool, earlier)
    if job.kind == Job.Kind.COMPOSE or earlier is None:
        return [compose(desk.scene, Brief(**job.arguments), desk.pool, earlier)]
    if job.kind == Job.Kind.BACKGROUND:
        return [on_new_background(earlier, desk)]
    document = earlier
    for edit in _EDITS.validate_python(job.arguments["edits"]):
        document = edit.apply(document, desk)
    return [] if document == earlier else [document]


def _export(job: Job, files: NewFiles) -> None:
    queue.advance(job, Job.Stage.RENDERING)
    assert job.base, "An export is of a revision."
    format = job.arguments["format"]
    stored = job.base.exports.filter(format=format)
    renderer = Renderer(_POOL.cutout, remember=MAX_PEOPLE)
    work = Work(job.base.document, job.background.photo(), renderer, job.composition.file_name("jpg"))
    content = export.WRITERS[format](work)
    with queue.finishing(job):
        if not stored.exists():
            result = Export(revision=job.base, format=format)
            files.add(result.file, format, content)
            result.save()


@lru_cache(maxsize=8)
def _small(name: str) -> Photo:
    with default_storage.open(name) as file:
        return decode(file)
