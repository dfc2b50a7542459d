"""Does a claimed job, and leaves it done, failed, or with the worker that can do it."""

import logging
from typing import TYPE_CHECKING

from django.db import InterfaceError, OperationalError

from compositor.analysis.scene import NeedsNetworksError
from compositor.core.photo import PhotoError
from compositor.editing.context import EditError
from compositor.networks.catalogue import DownloadError
from compositor.people.cut import CutError
from webapp.errors import DISK_FULL, OUR_FAULT, RefusalError, is_disk_full
from webapp.jobs import queue
from webapp.jobs.handlers import handler_for
from webapp.jobs.models import Job
from webapp.logs import about_job
from webapp.pool.purge import PurgedError
from webapp.storage import new_files

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

logger = logging.getLogger(__name__)


def run(job: Job, networks: "Networks | None") -> None:
    with about_job(job.pk):
        logger.info("Starting %s, attempt %s.", job.kind, job.attempts)
        try:
            handle = handler_for(job.kind)
            with new_files() as files:
                handle(job, networks, files)
            logger.info("Done.")
        except queue.JobLostError:
            logger.info("Deleted or taken over.")
        except NeedsNetworksError:
            queue.put_back(job, Job.Queue.NETWORK)
        except PurgedError:
            queue.put_back(job, job.queue)
        except DownloadError as error:
            logger.error("%s", error)
            queue.fail(queue.held(job), "The server could not download a network that this needs. Tell its admin.", 503)
        except (PhotoError, EditError, CutError, RefusalError) as error:
            queue.fail(queue.held(job), str(error), getattr(error, "status", 422))
        except Exception as error:
            if is_disk_full(error):
                logger.error("The disk is full.")
                queue.fail(queue.held(job), DISK_FULL, 507)
            elif isinstance(error, OperationalError | InterfaceError):
                logger.warning("Lost Postgres, and will be tried again.")
            else:
                logger.exception("Failed.")
                queue.fail(queue.held(job), OUR_FAULT, 500)
