"""The web server's entry point. Django runs in a fixed pool of threads, and requests wait for jobs outside that pool.

Django's own ASGI handler does not suit: it starts a thread and a database connection for each request, reads an upload
to its end before any middleware can refuse it, and loads a whole file into memory to send it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings

from webapp import wsgi  # Sets Django up, so it must come before the modules that use models.
from webapp.garbage import collect_seldom
from webapp.jobs.outcomes import Outcomes
from webapp.middleware import ENDED, PENDING

THREADS = 32
"""For Django, in each process. Each keeps a connection to Postgres."""

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_django: Any = WSGIMiddleware(wsgi.application, workers=THREADS, send_queue_size=2)  # type: ignore[arg-type]
_outcomes = Outcomes()
_requests: set[asyncio.Task[None]] = set()
"""The event loop holds tasks only weakly."""

import_module(settings.ROOT_URLCONF)
collect_seldom()


async def application(scope: Message, receive: Receive, send: Send) -> None:
    """The server cancels this when a caller leaves. Their request still runs to its end, which frees its thread."""
    caller = _Caller(send)
    request = asyncio.create_task(_answer(scope, receive, caller.send))
    _requests.add(request)
    request.add_done_callback(_requests.discard)
    try:
        await asyncio.shield(request)
    finally:
        caller.leave()


class _Caller:
    """Sends messages for as long as the caller is there, and drops them afterwards."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._left = asyncio.get_running_loop().create_future()

    def leave(self) -> None:
        self._left.cancel()

    async def send(self, message: Message) -> None:
        if not self._left.done():
            sending = asyncio.create_task(self._try_to_send(message))
            await asyncio.wait([sending, self._left], return_when=asyncio.FIRST_COMPLETED)
            sending.cancel()

    async def _try_to_send(self, message: Message) -> None:
        with suppress(OSError):
            await self._send(message)


async def _answer(scope: Message, receive: Receive, send: Send) -> None:
    async def send_unless_pending(message: Message) -> None:
        if PENDING not in scope:
            await send(message)

    await _django(scope, receive, send_unless_pending)
    while pending := scope.pop(PENDING, None):
        pending.refusal = await _outcomes.of(pending.job)
        scope[ENDED] = pending
        await _django(scope, _no_body, send_unless_pending)


async def _no_body() -> Message:
    return {"type": "http.request", "body": b""}
