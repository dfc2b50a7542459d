"""Starts a process that draws variants. It is imported there before Django is set up, so it imports no model."""

import multiprocessing
import os
import signal
import threading

import cv2
import django

from webapp.garbage import collect_seldom, keep_freed_memory


def start() -> None:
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
