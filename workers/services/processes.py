"""Starts background processes, each in a working folder that names its role, by which any command can find them.

That outlives `kill -9`, and cannot go stale as a file of process ids would.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings


def start(
    folder: Path, command: Sequence[Any], variables: dict[str, str] | None = None, **options: Any
) -> subprocess.Popen[bytes]:
    """Run a command in a session of its own, so that Ctrl-C reaches only the command that the user typed."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    absolute = {"PASSERBY_HOME": str(settings.PASSERBY_HOME), "PASSERBY_COCO_DIR": str(settings.COCO_DIR or "")}
    return subprocess.Popen(
        command,
        env=os.environ | absolute | (variables or {}),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        **options,
    )


def find(folder: Path, *programs: str) -> list[psutil.Process]:
    """The running processes of these programs that work in `folder`."""
    here = (process for process in psutil.process_iter(["cwd", "name"]) if process.info["cwd"] == str(folder))
    return [process for process in here if process.info["name"].lower().startswith(programs)]


def stop(processes: list[psutil.Process], how: signal.Signals = signal.SIGTERM, patience: float = 10) -> None:
    """Ask the parents among these to stop, then kill whatever is left of their families."""
    family = set(processes)
    for process in processes:
        with suppress(psutil.Error):
            family.update(process.children(recursive=True))
            if process.parent() not in processes:
                process.send_signal(how)
    if not wait_for(lambda: not any(map(is_alive, family)), patience):
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        wait_for(lambda: not any(map(is_alive, family)), patience)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    """Whether it came true in time. Most waits are short, so it is checked more often at first."""
    start = time.monotonic()
    while not condition():
        if (waited := time.monotonic() - start) > seconds:
            return False
        time.sleep(min(0.005 + waited / 10, 0.05))
    return True
