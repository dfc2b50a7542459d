"""Shares work between two threads. NumPy, OpenCV and the codecs free the GIL, so large arrays get two cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
Item = TypeVar("Item")
_THREADS = 2


def in_threads(work: Callable[[Item], T], items: Iterable[Item], ahead: int = _THREADS) -> Iterator[T]:
    """`map` on threads that run at most `ahead` items before the reader. A process that gave OpenCV one uses none."""
    if cv2.getNumThreads() < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(threads.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
