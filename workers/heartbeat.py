"""Tells Postgres that this worker and its job are alive. While the worker is idle, it looks for lost jobs."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from webapp.accounts.limits import forget_expired
from webapp.jobs import queue
from webapp.jobs.models import Job, Worker

INTERVAL = 2
logger = logging.getLogger(__name__)


def host() -> str:
    return f"{socket.gethostname()}:{settings.PASSERBY_HOME}"[:255]


class Heartbeat:
    job: Job | None = None

    def start(self, queues: list[str]) -> None:
        threading.Thread(target=self._run, args=[queues], daemon=True).start()

    @contextmanager
    def working_on(self, job: Job) -> Iterator[None]:
        self.job = job
        try:
            yield
        finally:
            self.job = None

    def _run(self, queues: list[str]) -> None:
        while True:
            try:
                self._beat(queues)
            except Error as error:
                logger.warning("No heartbeat: %s", error)
                connection.close()
            time.sleep(INTERVAL)

    def _beat(self, queues: list[str]) -> None:
        if job := self.job:
            with queue.unless_saving(queue.held(job)) as row:
                row.update(heartbeat=Now())
        elif queues:
            forget_expired()
        for name in queues:
            Worker.objects.update_or_create(queue=name, host=host(), defaults={"seen": Now()})
            alive = settings.PASSERBY_HOME / f"{name}.alive"
            with suppress(OSError):
                alive.touch()
            if not job:
                queue.recover(name)
