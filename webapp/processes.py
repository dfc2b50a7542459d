"""A process for each core, to draw many pictures. Each imports this before Django is set up, so it imports no model."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

import cv2
import django
import psutil

from webapp.garbage import collect_seldom, keep_freed_memory

MOST_CORES = 16
"""Each picture in hand holds a photo and two connections to Postgres."""
_WORTH_PROCESSES = 100
"""Fewer pictures than this are done before new processes would have started."""


def cores() -> int:
    """How many this process may use, up to MOST_CORES."""
    process = psutil.Process()
    return min(len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1, MOST_CORES)


def drawing_processes(pictures: int) -> ProcessPoolExecutor | None:
    """None if threads would draw so many pictures as quickly. The caller shuts them down."""
    if pictures < _WORTH_PROCESSES or cores() == 1:
        return None
    return ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), _start)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # There is a process for each core already.
    cv2.setNumThreads(0)
    keep_freed_memory()
    django.setup()
    collect_seldom()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent, "This runs in a child."
    parent.join()
    os._exit(1)
