"""Runs the installed command, as a user would."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from workers.services.processes import is_alive, wait_for

PASSERBY = Path(sys.executable).with_name("passerby")


def passerby(*arguments, **environment):
    command = [PASSERBY, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=400)


@contextmanager
def up(log, *options, **environment):
    """`passerby up` on a free port: its process and its URL."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [PASSERBY, "up", "--port", "0", *options], env=os.environ | environment, stdout=output, stderr=output
        )
    try:
        wait_for(lambda: " ready" in log.read_text() or process.poll() is not None, 400)
        url = re.search(r"ready at (http://127\.0\.0\.1:\d+)\n|workers are ready", log.read_text())
        assert url, log.read_text()
        yield process, url[1]
    finally:
        process.terminate()
        process.wait(120)


def processes_in(home):
    """Every live process that works in this home."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if is_alive(process) and Path(process.cwd()).is_relative_to(home):
                found.append(process)
    return found
