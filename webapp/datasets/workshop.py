"""Gets orders fulfilled: by the site's workers while there are any, and else on this machine."""

import threading
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from compositor.analysis.scene import NeedsNetworksError
from compositor.networks.bundle import Networks
from webapp.datasets import jobs
from webapp.datasets.orders import Delivery, Order, fulfil
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.processes import MOST_CORES, cores, drawing_processes

_DRAWING_QUEUES = (Job.Queue.EXPORT, Job.Queue.LARGE)
"""Not the light worker's, for which edits wait."""


class Workshop:
    """Threads may share one. `close` it afterwards, which also ends the waits for jobs."""

    def __init__(self, pictures: int) -> None:
        """`pictures` is about how many are to be drawn."""
        self.at_once = min(max(cores() + 1, 2 * len(_drawing_queues())), MOST_CORES)
        self._networks = Networks()
        self._lane = f"dataset {uuid.uuid4()}"
        self._turns = count()
        self._stopping = threading.Event()
        self._threads = ThreadPoolExecutor(self.at_once)
        self._processes = drawing_processes(pictures)

    def analysis(self, order: Order) -> bytes:
        """The order's analysis, completed."""
        if order.analysis:
            with suppress(NeedsNetworksError):
                return fulfil(order).analysis
        is_served = queue.live_workers().filter(queue=Job.Queue.NETWORK).exists()
        delivery = self._from_queue(order, [Job.Queue.NETWORK] if is_served else [])
        return (delivery or fulfil(order, self._networks)).analysis

    def drawn(self, orders: Iterable[Order]) -> Iterator[Delivery]:
        """In the orders' own sequence."""
        return self._threads.map(self._draw, orders)

    def close(self) -> None:
        self._stopping.set()
        self._threads.shutdown(cancel_futures=True)
        if self._processes:
            self._processes.shutdown(cancel_futures=True)

    def _draw(self, order: Order) -> Delivery:
        if delivery := self._from_queue(order, _drawing_queues()):
            return delivery
        if self._processes:
            with suppress(NeedsNetworksError):
                return self._processes.submit(fulfil, order).result()
        return fulfil(order, self._networks)

    def _from_queue(self, order: Order, queues: list[str]) -> Delivery | None:
        """The queues take turns. None if there is none, or if its workers went away."""
        delivery = None
        if queues and not self._stopping.is_set():
            delivery = jobs.delivered(order, queues[next(self._turns) % len(queues)], self._lane, self._stopping)
        if self._stopping.is_set():
            raise CancelledError
        return delivery


def _drawing_queues() -> list[str]:
    """The queue of each live worker that may draw."""
    return list(queue.live_workers().filter(queue__in=_DRAWING_QUEUES).order_by("id").values_list("queue", flat=True))
