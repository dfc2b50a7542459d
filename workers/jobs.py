"""What each kind of job does."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, transaction
from django.db.models.fields.files import FieldFile

from compositor import export
from compositor.compose import compose, top8
from compositor.document import Brief
from compositor.photo import Photo, PhotoError, decode
from compositor.render.picture import render
from compositor.scene import NeedsNetworksError, Scene
from webapp.compositions import queue
from webapp.compositions.models import Composition, Job, Revision
from webapp.pool.database import DatabasePool

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

logger = logging.getLogger(__name__)


def run(job: Job, networks: "Networks | None") -> None:
    """Do a claimed job, and leave it done, failed, or with the worker that can do it."""
    try:
        with _new_files() as files:
            if job.kind == Job.Kind.EXPORT:
                _export(job, files)
            else:
                _cast(job, networks, files)
    except queue.JobLostError:
        logger.info("%s was deleted or taken over.", job)
    except NeedsNetworksError:
        queue.hand_to_network_worker(job)
    except PhotoError as error:
        queue.fail(queue.held(job), str(error))
    except OperationalError:
        logger.warning("%s lost Postgres, and will be tried again.", job)
    except Exception:
        logger.exception("%s failed.", job)
        queue.fail(queue.held(job), "Something went wrong on our side. Your photo is safe: try again.")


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


def _cast(job: Job, networks: "Networks | None", files: NewFiles) -> None:
    queue.advance(job, Job.Stage.READING)
    composition, pool = job.composition, DatabasePool()
    photo = _photo(composition)
    if composition.analysis:
        with composition.analysis.open("rb") as file:
            scene = Scene.load(file, networks)
    else:
        scene = Scene.of(photo, networks)

    queue.advance(job, Job.Stage.CASTING)
    brief = Brief(**job.arguments)
    documents = top8(scene, brief, pool) if job.kind == Job.Kind.TOP8 else [compose(scene, brief, pool)]

    queue.advance(job, Job.Stage.RENDERING)
    revisions = []
    for document in documents:
        picture = render(document, photo, pool.cutout)
        revision = Revision(composition=composition, made_by=job, content=document.model_dump(mode="json"))
        files.add(revision.preview, "jpg", export.preview(picture, document))
        files.add(revision.jpg, "jpg", export.encode(picture, document, "jpg"))
        revisions.append(revision)

    with queue.finishing(job) as composition:
        if not composition.before:
            files.add(composition.before, "jpg", export.preview(photo))
        if scene.changed:
            if outdated := composition.analysis.name:
                transaction.on_commit(lambda: default_storage.delete(outdated))
            files.add(composition.analysis, "npz", scene.dump())
        composition.current = Revision.objects.bulk_create(revisions)[0]
        composition.save()


def _export(job: Job, files: NewFiles) -> None:
    queue.advance(job, Job.Stage.RENDERING)
    revision, format = job.composition.revisions.get(id=job.arguments["revision"]), job.arguments["format"]
    picture = render(revision.document, _photo(job.composition), DatabasePool().cutout)
    content = export.encode(picture, revision.document, format)
    with queue.finishing(job):
        revision.refresh_from_db()
        if not getattr(revision, format):
            files.add(getattr(revision, format), format, content)
            revision.save()


def _photo(composition: Composition) -> Photo:
    with composition.upload.open("rb") as file:
        return decode(file)
