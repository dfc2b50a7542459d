"""The web server and the two workers."""

import socket
import subprocess
import sys
from pathlib import Path

from django.conf import settings

from webapp.compositions.models import Job, Worker
from workers.services import processes


def start(listener: socket.socket) -> dict[str, subprocess.Popen[bytes]]:
    """Start each process, with the web server on a socket that is already bound. Returns them by name."""
    Worker.objects.filter(host=socket.gethostname()).delete()
    python = [sys.executable, "-P", "-m"]
    worker = [*python, "celery", "--quiet", "-A", "workers.app", "worker", "--pool=prefork", "--concurrency=1"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    started = {
        f"{queue} worker": processes.start(_folder(), [*worker, *alone, f"--queues={queue}", f"--hostname={queue}@%h"])
        for queue in Job.Queue.values
    }
    web = [*python, "gunicorn", "webapp.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=8"]
    quiet = ["--log-level=warning", "--graceful-timeout=3", "--no-control-socket", "--preload"]
    return {**started, "web server": processes.start(_folder(), [*web, *quiet], pass_fds=[listener.fileno()])}


def stop() -> None:
    """Stop them, even if the command that started them was killed."""
    processes.stop(processes.find(_folder(), "python", "gunicorn", "[celery", "celery"))


def _folder() -> Path:
    return settings.PASSERBY_HOME / "site"
