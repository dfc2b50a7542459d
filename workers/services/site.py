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
import psutil
from django.conf import settings
from django.core.management import CommandError
from django.db import Error

from compositor.networks.devices import usable_gpus
from webapp.jobs.models import Job, Worker
from workers.heartbeat import host
from workers.services import processes

WEB = "web"
_QUEUES = {
    "network": [Job.Queue.NETWORK],
    "light": [Job.Queue.LIGHT],
    "export": [Job.Queue.EXPORT, Job.Queue.LARGE],
}
"""The queues of each part that `up --only` can name. Each queue gets a worker of its own."""
PARTS = (WEB, *_QUEUES)
_WARM_UP_SECONDS = 600
_PYTHON = [sys.executable, "-P", "-m"]

Starter = Callable[[], subprocess.Popen[bytes]]


class Site:
    def __init__(self, listener: socket.socket | None, parts: Collection[str]) -> None:
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}" if listener else ""
        self._queues = {queue.value for part in parts if part != WEB for queue in _QUEUES[part]}
        self._starters = {name: start for queue in sorted(self._queues) for name, start in _workers(queue).items()}
        if listener:
            self._starters["web server"] = partial(_web, listener)
        Worker.objects.filter(host=host()).delete()
        self._children = {name: start() for name, start in self._starters.items()}

    def is_ready(self) -> bool:
        for name, child in self._children.items():
            if child.poll() is not None:
                raise CommandError(f"The {name} stopped as it started, with status {child.returncode}.")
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
        if not processes.wait_for(site.is_ready, _WARM_UP_SECONDS):
            raise CommandError("The site did not become ready.")
        yield site
    finally:
        stop()
        with suppress(Error):
            Worker.objects.filter(host=host()).delete()


def _workers(queue: str) -> dict[str, Starter]:
    """What starts each of a queue's workers, by name. There is one, or for the networks one for each GPU."""
    worker = [*_PYTHON, "celery", "--quiet", "-A", "workers.app", "worker", "--pool=prefork", "--concurrency=1"]
    worker += ["--without-gossip", "--without-mingle", "--without-heartbeat", f"--queues={queue}"]
    name = f"{Job.Queue(queue).label.lower()} worker"
    devices = _usable_devices() if queue == Job.Queue.NETWORK else []
    # An empty CUDA_VISIBLE_DEVICES hides every GPU, so that an unusable one is not tried again.
    names = {device: f"{name} on GPU {device}" for device in devices} or {"": name}
    return {
        names[device]: partial(
            processes.start,
            _folder(),
            [*worker, f"--hostname={queue}{number}@%h"],
            {"CUDA_VISIBLE_DEVICES": device},
            stdout=subprocess.DEVNULL,
        )
        for number, device in enumerate(names)
    }


def _usable_devices() -> list[str]:
    """Each GPU that works, as CUDA_VISIBLE_DEVICES names it."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [listed.split(",")[index] if listed else str(index) for index in usable_gpus()]


def _web(listener: socket.socket) -> subprocess.Popen[bytes]:
    web = [*_PYTHON, "gunicorn", "webapp.asgi", f"--bind=fd://{listener.fileno()}", "--workers=2"]
    # Clients reuse an idle connection for some seconds, and a request fails if we close it just then.
    asgi = ["--worker-class=asgi", "--asgi-lifespan=off", "--keep-alive=75"]
    # Its warnings name the caller's address, which is not to be logged.
    quiet = ["--log-level=error", "--graceful-timeout=3", "--no-control-socket", "--preload"]
    return processes.start(_folder(), [*web, *asgi, *quiet], pass_fds=[listener.fileno()])


def running_url() -> str:
    """The loopback address of this home's web server, or "" if it is not running."""
    for process in processes.find(_folder(), "python", "gunicorn"):
        with suppress(psutil.Error):
            for connection in process.net_connections("tcp"):
                if connection.status == psutil.CONN_LISTEN:
                    return f"http://127.0.0.1:{connection.laddr.port}"
    return ""


def stop() -> None:
    """Stop the web server and the workers, even if the command that started them was killed."""
    processes.stop(processes.find(_folder(), "python", "gunicorn", "[celery", "celery"))


def _folder() -> Path:
    return settings.PASSERBY_HOME / "site"
