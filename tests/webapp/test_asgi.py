"""The server's entry point, against the real site."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest
from a2wsgi import WSGIMiddleware
from django.conf import settings

from tests.running import passerby
from webapp import asgi
from workers.benchmarks.common import finished, submit
from workers.services.processes import wait_for

CALLERS = 100
"""More than the threads of both web processes."""


def test_the_site_answers_while_many_requests_wait_and_then_answers_them(site, lawn):
    token = passerby("token", "waiter").stdout.strip()
    limits = httpx.Limits(max_connections=None)
    headers = {"Authorization": f"Bearer {token}"}
    with (
        httpx.Client(base_url=site, headers=headers, limits=limits, timeout=100, trust_env=False) as api,
        psycopg.connect(host=str(settings.SOCKETS), user="passerby", dbname="postgres") as database,
    ):
        state = finished(api, path := submit(api, lawn.read_bytes()))
        other = finished(api, other_path := submit(api, lawn.read_bytes()))
        request = f"GET {path}/export.coco HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
        callers = [socket.create_connection(("127.0.0.1", urlsplit(site).port), 100) for _ in range(CALLERS)]
        # Until this transaction ends, no worker can save an export.
        database.execute("LOCK compositions_export IN SHARE MODE")
        for caller in callers:
            caller.sendall(request.encode())
        jobs = "SELECT count(*) FROM compositions_picturejob WHERE composition_id = %s"
        assert wait_for(lambda: database.execute(jobs, [state["id"]]).fetchone() == (2,), 60)
        body = {"revision": other["revision"], "edits": [{"op": "flip", "person": 1}]}
        edited = api.post(f"{other_path}/edits", json=body).raise_for_status().json()
        assert edited["revision"] > other["revision"]
        database.commit()

        exports = set()
        for caller in callers:
            with caller, caller.makefile("rb") as answer:
                head, _, export = answer.read().partition(b"\r\n\r\n")
            assert b" 200 " in head
            exports.add(export)
        assert exports == {api.get(f"{path}/export.coco").content}
        assert database.execute(jobs, [state["id"]]).fetchone() == (2,)
        refused = api.post(
            f"{other_path}/edits", json={"revision": edited["revision"], "edits": [{"op": "flip", "person": 9}]}
        )
        assert (refused.status_code, "no person 9" in refused.json()["detail"]) == (422, True)


@pytest.mark.parametrize("hangs", [True, False])
def test_a_caller_who_leaves_during_a_download_frees_its_thread(monkeypatch, hangs):
    """gunicorn's `send` hangs or raises once the caller is gone, and it then cancels the application."""
    closed = threading.Event()

    def download(environ, start_response):
        start_response("200 OK", [])
        yield from [b"block"] * 50
        closed.set()

    async def leave():
        sending = asyncio.Event()

        async def send(message):
            sending.set()
            if hangs:
                await asyncio.Future()
            raise ConnectionResetError

        scope = {"type": "http", "method": "GET", "path": "/", "query_string": b"", "http_version": "1.1"}
        request = asyncio.create_task(asgi.application(scope, None, send))
        await sending.wait()
        request.cancel()
        assert await asyncio.to_thread(closed.wait, 30)
        await asyncio.gather(*asgi._requests)

    monkeypatch.setattr(asgi, "_django", WSGIMiddleware(download))
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, leave()).result()
