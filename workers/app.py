"""The Celery app. `passerby up` runs one worker for each queue."""

import ctypes
import logging
import os
import signal
import warnings
from contextlib import suppress
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import django
from celery import signals
from celery.exceptions import SecurityWarning
from django.db import InterfaceError, OperationalError, close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
django.setup()
# Celery warns root about pickled messages. Ours are JSON.
warnings.simplefilter("ignore", SecurityWarning)

from webapp.garbage import collect_seldom, keep_freed_memory  # noqa: E402
from webapp.jobs import queue  # noqa: E402
from webapp.jobs.models import Job  # noqa: E402
from workers import runner  # noqa: E402
from workers.heartbeat import Heartbeat  # noqa: E402

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

_NICENESS: dict[str, int] = {Job.Queue.LIGHT: 5, Job.Queue.NETWORK: 8, Job.Queue.EXPORT: 10, Job.Queue.LARGE: 10}

app = queue.celery
_heartbeat = Heartbeat()
_networks: "Networks | None" = None
_is_warming_up = RawValue(ctypes.c_bool, False)
"""In memory that the worker shares with each child that it forks, so that a child sees if the last one crashed."""
logger = logging.getLogger(__name__)


@signals.worker_process_init.connect
def _start_child(**_: Any) -> None:
    queues = list(app.amqp.queues.consume_from)
    _yield_to_pages(min(_NICENESS.get(name, 0) for name in queues))
    if Job.Queue.NETWORK in queues:
        _warm_up()
    if Job.Queue.LARGE not in queues:
        keep_freed_memory()
    collect_seldom()
    _heartbeat.start(queues)


def _yield_to_pages(niceness: int) -> None:
    """On busy cores, let the web server go first. This changes nothing while a core is free."""
    os.nice(niceness)
    # Linux may share the cores out by session first, and each worker has a session of its own.
    with suppress(OSError):
        if os.getsid(0) == os.getppid():
            Path("/proc/self/autogroup").write_text(str(niceness))


def _warm_up() -> None:
    """Runs in the child: torch that was touched before the fork can hang it, or break CUDA."""
    global _networks
    if _is_warming_up.value:
        _stop_worker("the process crashed, or was killed for lack of memory")
    _is_warming_up.value = True
    try:
        from compositor.networks.bundle import Networks

        _networks = Networks()
        _networks.warm_up()
    except Exception as error:
        logger.info("The warm-up failed.", exc_info=True)
        _stop_worker(f"{type(error).__name__}: {error}")
    _is_warming_up.value = False


def _stop_worker(cause: str) -> NoReturn:
    """End the whole worker, which `up` notices. Celery would go on with this child, or fork another without end."""
    logger.error("The networks cannot be loaded: %s", cause)
    os.kill(os.getppid(), signal.SIGKILL)
    os._exit(1)


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves Django's logging as it is."""


@app.task(name=queue.TASK)
def work(queue_name: str) -> None:
    """Do the queue's next job, and send another message if more are waiting."""
    close_old_connections()
    try:
        if job := queue.claim(queue_name):
            with _heartbeat.working_on(job):
                runner.run(job, _networks)
            queue.nudge_if_waiting(queue_name)
    except (OperationalError, InterfaceError) as error:
        logger.warning("Postgres does not answer: %s", error)
