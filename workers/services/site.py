"""The web server and the workers."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
from django.conf import settings
from django.core.management import CommandError
from django.db import Error

from compositor.networks.devices import gpus
from webapp.jobs.models import Job, Worker
from workers.heartbeat import host
from workers.services import processes

WEB = "web"
PARTS = (WEB, *Job.Queue.values)
_WARM_UP = 600
_PYTHON = [sys.executable, "-P", "-m"]

Starter = Callable[[], subprocess.Popen[bytes]]


class Site:
    def __init__(self, listener: socket.socket | None, parts: Collection[str]) -> None:
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}" if listener else ""
        self._queues = {part for part in parts if part != WEB}
        self._starters = {name: start for queue in sorted(self._queues) for name, start in _workers(queue).items()}
        if listener:
            self._starters["web server"] = partial(_web, listener)
        Worker.objects.filter(host=host()).delete()
        self._children = {name: start() for name, start in self._starters.items()}

    def is_ready(self) -> bool:
        for name, child in self._children.items():
            if child.poll() is not None:
                raise CommandError(f"The {name} stopped, with status {child.returncode}.")
        if self._queues - set(Worker.objects.filter(host=host()).values_list("queue", flat=True)):
            return False
        with suppress(httpx.TransportError):
            return not self.url or httpx.get(f"{self.url}/healthz", trust_env=False).status_code in {200, 503}
        return False

    def revive(self) -> None:
        for name, child in self._children.items():
            if child.poll() is not None:
                print(f"The {name} stopped, with status {child.returncode}. Starting it again…", file=sys.stderr)
                self._children[name] = self._starters[name]()


def listen(port: int, address: str = "127.0.0.1") -> socket.socket:
    """Bind the port, once whatever a killed run left on it has been stopped."""
    stop()
    try:
        return socket.create_server((address, port), backlog=1024)
    except OSError as error:
        raise CommandError(f"Cannot listen on port {port}: {error.strerror}. Try --port.") from error


@contextmanager
def running(listener: socket.socket | None, parts: Collection[str] = PARTS) -> Iterator[Site]:
    """These parts, ready to serve, for the length of the block."""
    try:
        stop()
        site = Site(listener, parts)
        if not processes.wait_for(site.is_ready, _WARM_UP):
            raise CommandError("The site did not become ready.")
        yield site
    finally:
        stop()
        with suppress(Error):
            Worker.objects.filter(host=host()).delete()


def _workers(queue: str) -> dict[str, Starter]:
    """One, or for the networks one for each GPU."""
    worker = [*_PYTHON, "celery", "--quiet", "-A", "workers.app", "worker", "--pool=prefork", "--concurrency=1"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat", f"--queues={queue}"]
    devices = visible_devices() if queue == Job.Queue.NETWORK else []
    return {
        f"{queue} worker" + f" on GPU {device}" * bool(device): partial(
            processes.start,
            _folder(),
            [*worker, *alone, f"--hostname={queue}{number}@%h"],
            {"CUDA_VISIBLE_DEVICES": device} if device else {},
            stdout=subprocess.DEVNULL,
        )
        for number, device in enumerate(devices or [""])
    }


def visible_devices() -> list[str]:
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (listed.split(",") if listed else list(map(str, range(gpus()))))[: gpus()]


def _web(listener: socket.socket) -> subprocess.Popen[bytes]:
    web = [*_PYTHON, "gunicorn", "webapp.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=32"]
    # Its warnings name the caller's address, which is not to be logged.
    quiet = ["--log-level=error", "--graceful-timeout=3", "--no-control-socket", "--preload"]
    return processes.start(_folder(), [*web, *quiet], pass_fds=[listener.fileno()])


def stop() -> None:
    """Stop them, even if the command that started them was killed."""
    processes.stop(processes.find(_folder(), "python", "gunicorn", "[celery", "celery"))


def _folder() -> Path:
    return settings.PASSERBY_HOME / "site"
