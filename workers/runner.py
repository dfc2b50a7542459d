"""Does a claimed job, and leaves it done, failed, or with the worker that can do it."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from compositor.analysis.scene import NeedsNetworksError
from compositor.core.photo import PhotoError
from compositor.editing.context import EditError
from compositor.networks.catalogue import DownloadError
from compositor.people.cut import CutError
from webapp.compositions import queue
from webapp.compositions.models import Job
from webapp.errors import DISK_FULL, RefusalError, is_disk_full
from webapp.logs import about_job
from webapp.storage import NewFiles, new_files
from workers import jobs

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

logger = logging.getLogger(__name__)

_HANDLERS: dict[str, str] = {
    Job.Kind.EXPORT: "workers.jobs.export",
    Job.Kind.PREVIEW: "workers.jobs.redraw",
    Job.Kind.CORRECT: "workers.pool.correcting.correct",
    Job.Kind.IMPORT: "workers.pool.importing.step",
    Job.Kind.EMBED: "workers.pool.embedding.renew",
    Job.Kind.STUDY: "workers.studies.step",
}
"""By name, so that a worker imports only what its own jobs need."""


def run(job: Job, networks: "Networks | None") -> None:
    handle: Callable[[Job, Networks | None, NewFiles], None]
    with about_job(job.pk):
        logger.info("Starting %s, attempt %s.", job.kind, job.attempts)
        try:
            handle = import_string(_HANDLERS[job.kind]) if job.kind in _HANDLERS else jobs.revise
            with new_files() as files:
                handle(job, networks, files)
            logger.info("Done.")
        except queue.JobLostError:
            logger.info("Deleted or taken over.")
        except NeedsNetworksError:
            queue.put_back(job, Job.Queue.NETWORK)
        except jobs.PurgedError:
            queue.put_back(job, job.queue)
        except (PhotoError, EditError, CutError, DownloadError, RefusalError) as error:
            queue.fail(queue.held(job), str(error), getattr(error, "status", 422))
        except Exception as error:
            if is_disk_full(error):
                logger.error("The disk is full.")
                queue.fail(queue.held(job), DISK_FULL, 507)
            elif isinstance(error, OperationalError | InterfaceError):
                logger.warning("Lost Postgres, and will be tried again.")
            else:
                logger.exception("Failed.")
                queue.fail(queue.held(job), queue.OUR_FAULT, 500)
