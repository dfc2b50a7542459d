"""Shares work between two threads. NumPy, OpenCV and the codecs free the GIL, so large arrays get two cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
Item = TypeVar("Item")
_THREADS = 2


def in_threads(work: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """`map` on a few threads, which run only a little ahead of the reader."""
    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(threads.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def share_out(tasks: Iterable[Callable[[], object]]) -> None:
    """Do them all: this thread and one more each take the next. A process that gave OpenCV one thread uses one."""
    left = iter(list(tasks))

    def work() -> None:
        for task in left:
            task()

    with ThreadPoolExecutor(1) as helper:
        helping = helper.submit(work) if cv2.getNumThreads() > 1 else None
        work()
        if helping:
            helping.result()
