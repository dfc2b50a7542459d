"""Waits for jobs in the web server's event loop. Postgres announces each as it is done, and polling finds the rest."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connection

from webapp.errors import RefusalError
from webapp.jobs.models import Job
from webapp.jobs.queue import DONE_CHANNEL, Watch

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 2
_BACKING_OFF = 1.3
"""While it listens, polling need only find failures. Its pauses, in seconds, grow so that a long queue costs little."""


class Outcomes:
    """For one event loop."""

    def __init__(self) -> None:
        self._polling = ThreadPoolExecutor(1, "polling")
        self._watches: dict[int, asyncio.Task[RefusalError | None]] = {}
        """By job id, so that requests for one job share its polling."""
        self._done: dict[int, asyncio.Future[None]] = {}
        self._lately_done: deque[int] = deque(maxlen=64)
        self._listener: asyncio.Task[None] | None = None
        self._is_listening = False

    async def of(self, job: Job) -> RefusalError | None:
        """Wait for the job. None if it is done, or else why not."""
        if self._listener is None or self._listener.done():
            self._listener = asyncio.create_task(self._listen())
        if job.pk not in self._watches:
            self._watches[job.pk] = asyncio.create_task(self._watch(job))
        return await self._watches[job.pk]

    async def _watch(self, job: Job) -> RefusalError | None:
        loop = asyncio.get_running_loop()
        done = self._done[job.pk] = loop.create_future()
        watch = Watch(job)
        pause = _FIRST_PAUSE
        try:
            # No query comes first, since it would take a core just as the worker starts.
            while job.pk not in self._lately_done:
                await asyncio.wait([done], timeout=pause if self._is_listening else watch.pause)
                if done.done() or await loop.run_in_executor(self._polling, watch.is_done):
                    break
                pause = min(_BACKING_OFF * pause, _LONGEST_PAUSE)
        except RefusalError as refusal:
            return refusal
        finally:
            del self._watches[job.pk]
            self._done.pop(job.pk, None)
        return None

    async def _listen(self) -> None:
        """It ends if Postgres goes away, and the next wait starts it again."""
        parameters: dict[str, Any] = connection.get_connection_params() | {"cursor_factory": None, "autocommit": True}
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(**parameters) as database:
                await database.execute(f"LISTEN {DONE_CHANNEL}")
                self._is_listening = True
                async for announcement in database.notifies():
                    self._lately_done.append(id := int(announcement.payload))
                    if done := self._done.pop(id, None):
                        done.set_result(None)
        self._is_listening = False
