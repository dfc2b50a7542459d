"""The Celery app. Run one worker for each queue: `celery -A workers.app worker --queues=network`, and so on."""

import os
import warnings
from typing import TYPE_CHECKING, Any

import django
from celery import signals
from celery.exceptions import SecurityWarning

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()
# Celery warns root about pickled messages. Ours are JSON.
warnings.simplefilter("ignore", SecurityWarning)

from webapp.compositions import queue  # noqa: E402
from webapp.compositions.models import Job  # noqa: E402
from workers import jobs  # noqa: E402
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


@app.task(name=queue.TASK)
def run_job(job_id: int, queue_name: str) -> None:
    if job := queue.claim(job_id, queue_name):
        with _heartbeat.working_on(job):
            jobs.run(job, _networks)
