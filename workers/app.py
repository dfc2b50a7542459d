"""The Celery app. `passerby worker` runs one worker for each queue."""

import logging
import os
import warnings
from typing import TYPE_CHECKING, Any

import django
from celery import signals
from celery.exceptions import SecurityWarning
from django.db import InterfaceError, OperationalError, close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()
# Celery warns root about pickled messages. Ours are JSON.
warnings.simplefilter("ignore", SecurityWarning)

from webapp.jobs import queue  # noqa: E402
from webapp.jobs.models import Job  # noqa: E402
from workers import runner  # noqa: E402
from workers.heartbeat import Heartbeat  # noqa: E402

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

app = queue.celery
_heartbeat = Heartbeat()
_networks: "Networks | None" = None


@signals.worker_process_init.connect
def _warm_up(**_: Any) -> None:
    """Runs in the child: torch that was touched before the fork can hang it, or break CUDA."""
    global _networks
    queues = list(app.amqp.queues.consume_from)
    if Job.Queue.NETWORK in queues:
        from compositor.networks.bundle import Networks

        _networks = Networks()
        _networks.warm_up()
    _heartbeat.start(queues)


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves Django's logging as it is."""


@app.task(name=queue.TASK)
def work(queue_name: str) -> None:
    """One job for each message, which passes the word on if more are waiting."""
    close_old_connections()
    try:
        if job := queue.claim(queue_name):
            with _heartbeat.working_on(job):
                runner.run(job, _networks)
            queue.nudge_if_waiting(queue_name)
    except (OperationalError, InterfaceError) as error:
        logging.getLogger(__name__).warning("Postgres does not answer: %s", error)
