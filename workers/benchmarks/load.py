"""Fifty users at once, and a thousand jobs in a row."""

import random
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import httpx
import numpy as np

from webapp.compositions.models import PictureJob
from webapp.jobs.models import Job
from workers.benchmarks.common import Setup, Table, edited, finished, new_user, serving, submit
from workers.benchmarks.served import workers

USERS = 50
BATCH = 100
JOBS = 1000
_EXPORTERS = 4
_PICTURES = 5
_FORMATS = ("png", "tif", "psd", "zip")
"""Each exporter asks for each of their pictures in each of these: 80 at once, so that about 64 are always waiting."""


def run(setup: Setup) -> Iterator[Table]:
    """A few users export without pause, and one sends a batch.

    Then the guests arrive within five seconds, and each makes two pictures and browses.
    """
    photos = [path.read_bytes() for path in setup.scenes]
    pages: list[float] = []
    faults: list[int] = []
    placed: set[int] = set()

    def visit(number: int) -> float:
        chance = random.Random(number)
        client = clients[number]

        def page(path: str, **form: Any) -> httpx.Response:
            start = time.perf_counter()
            token = {"X-CSRFToken": client.cookies.get("csrftoken") or ""}
            response = client.request("POST" if form else "GET", path, headers=token, **form)
            pages.append(1000 * (time.perf_counter() - start))
            if response.is_error:
                faults.append(response.status_code)
            return response

        def wait(path: str) -> str:
            while pause := re.search(r"every (\d+)ms", text := page(f"{path}/progress").text):
                if "in the queue" in text:
                    placed.add(number)
                time.sleep(int(pause[1]) / 1000)
            return page(path).text

        time.sleep(chance.uniform(0, 5))
        page("/")
        start = time.time()
        path = page("/", data={"people": 3}, files={"photo": chance.choice(photos)}).headers["Location"]
        page(path)
        text = wait(path)
        waited = time.time() - start
        for picture in re.findall(r'<img class="\w+" src="([^"]+)"', text):
            page(picture)
        time.sleep(chance.uniform(1, 3))
        page(f"{path}/shuffle", data={"people": 3, "revision": re.findall(r'name="revision" value="(\d*)"', text)[0]})
        wait(path)
        for other in (f"{path}/edit", "/gallery", "/people", "/") * 2:
            time.sleep(chance.uniform(1, 3))
            page(other)
        return waited

    with serving() as url, new_user(url) as heavy:
        clients = [httpx.Client(base_url=url, timeout=None, trust_env=False) for _ in range(USERS)]
        with _exporting(url, setup.at(2), faults) as waiting:
            for content, _ in zip(cycle(photos), range(BATCH)):
                submit(heavy, content)
            with ThreadPoolExecutor(USERS) as threads:
                waits = list(threads.map(visit, range(USERS)))
    firsts = PictureJob.objects.filter(composition__owner__user=None, base=None).latest("finished").finished
    figures = {
        "requests": len(pages),
        "median, ms": float(np.median(pages)),
        "95th percentile of pages, ms": float(np.percentile(pages, 95)),
        "answers of 400 or above": len(faults),
        "exports waiting, median": float(np.median(waiting)),
        "users who saw their place": len(placed),
        "longest wait for a picture, ms": 1000 * max(waits),
        "of the batch, unfinished by then": PictureJob.objects.filter(base=None).exclude(finished__lte=firsts).count(),
    }
    yield f"{USERS} users, behind a batch of {BATCH}", figures


@contextmanager
def _exporting(url: str, content: bytes, faults: list[int]) -> Iterator[list[int]]:
    """Keeps exports waiting during the block. Yields how many were, each second, and adds refusals to `faults`."""
    over = threading.Event()
    waiting: list[int] = []

    def export(client: httpx.Client, path: str) -> None:
        state = finished(client, path)
        with ThreadPoolExecutor(len(_FORMATS)) as requests:
            while not over.is_set():
                answers = requests.map(client.get, (f"{path}/export.{format}" for format in _FORMATS))
                faults.extend(answer.status_code for answer in answers if answer.is_error)
                state = edited(client, state, op="sun", strength=random.random())

    def count() -> None:
        while not over.wait(1):
            waiting.append(Job.objects.unfinished().filter(kind=Job.Kind.EXPORT).count())

    pictures = [
        (client, submit(client, content)) for client in map(new_user, [url] * _EXPORTERS) for _ in range(_PICTURES)
    ]
    for picture in pictures:
        finished(*picture)
    with ThreadPoolExecutor(len(pictures) + 1) as threads:
        running = [threads.submit(count), *(threads.submit(export, *picture) for picture in pictures)]
        try:
            yield waiting
        finally:
            over.set()
    for thread in running:
        thread.result()


def memory(setup: Setup) -> Iterator[Table]:
    """Rounds of four jobs: a new photo, two edits and an export."""
    figures = {}
    with serving() as url, new_user(url) as client:
        for number, path in zip(range(1, JOBS // 4 + 1), cycle(setup.scenes)):
            state = finished(client, picture := submit(client, path.read_bytes(), seed=number))
            state = edited(client, edited(client, state, op="shuffle"), op="sun", strength=0.5)
            client.get(state["image"]).raise_for_status()
            client.delete(picture)
            if 4 * number in {JOBS // 5, 3 * JOBS // 5, JOBS}:
                for queue, process in workers().items():
                    figures[f"{queue} worker after {4 * number:5,} jobs, MB"] = process.memory_info().rss / 1e6
    yield "Memory", dict(sorted(figures.items()))
