"""The web server and the workers."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
from django.conf import settings
from django.core.management import CommandError

from webapp.compositions.models import Job, Worker
from workers.services import processes

_WARM_UP = 600


class Site(NamedTuple):
    url: str
    children: dict[str, subprocess.Popen[bytes]]

    def check(self) -> None:
        for name, child in self.children.items():
            if child.poll() is not None:
                raise CommandError(f"The {name} stopped, with status {child.returncode}.")


def listen(port: int) -> socket.socket:
    """Bind the port, once whatever a killed run left on it has been stopped."""
    stop()
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CommandError(f"Cannot listen on port {port}: {error.strerror}. Try --port.") from error


@contextmanager
def running(listener: socket.socket) -> Iterator[Site]:
    """The site, ready to serve a job, for the length of the block."""

    def healthy() -> bool:
        site.check()
        time.sleep(0.2)
        try:
            return client.get("/healthz").is_success
        except httpx.TransportError:
            return False

    try:
        site = Site(f"http://127.0.0.1:{listener.getsockname()[1]}", _start(listener))
        with httpx.Client(base_url=site.url, trust_env=False) as client:
            if not processes.wait_for(healthy, _WARM_UP):
                raise CommandError(f"The site did not become ready: {client.get('/healthz').text}")
        yield site
    finally:
        stop()


def _start(listener: socket.socket) -> dict[str, subprocess.Popen[bytes]]:
    """Start each process, with the web server on a socket that is already bound. Returns them by name."""
    Worker.objects.filter(host=socket.gethostname()).delete()
    python = [sys.executable, "-P", "-m"]
    worker = [*python, "celery", "--quiet", "-A", "workers.app", "worker", "--pool=prefork", "--concurrency=1"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    started = {
        f"{queue} worker": processes.start(
            _folder(), [*worker, *alone, f"--queues={queue}", f"--hostname={queue}@%h"], stdout=subprocess.DEVNULL
        )
        for queue in Job.Queue.values
    }
    web = [*python, "gunicorn", "webapp.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=16"]
    quiet = ["--log-level=warning", "--graceful-timeout=3", "--no-control-socket", "--preload"]
    return {**started, "web server": processes.start(_folder(), [*web, *quiet], pass_fds=[listener.fileno()])}


def stop() -> None:
    """Stop them, even if the command that started them was killed."""
    processes.stop(processes.find(_folder(), "python", "gunicorn", "[celery", "celery"))


def _folder() -> Path:
    return settings.PASSERBY_HOME / "site"
