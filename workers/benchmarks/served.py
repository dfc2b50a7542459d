"""Times the pages' requests, each until the pictures that it leads to have arrived; and times starting up."""

import os
import subprocess
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import httpx
import psutil
from django.conf import settings

from compositor.who.manifest import Manifest
from webapp.jobs.models import Job
from webapp.pool.models import Segment
from workers.benchmarks.common import COMMAND, Setup, Stopwatch, Table, edited, finished, new_user, serving, submit
from workers.benchmarks.pipeline import peak_memory
from workers.services.shared import services


def run(setup: Setup) -> Iterator[Table]:
    with serving() as url, new_user(url) as client:
        yield "Through the site: five people", _editing(client, setup.at(12), setup.runs)
        overhead = Stopwatch()
        content = setup.at(0.3)
        for _ in range(4 * setup.runs):
            with overhead("upload to done"):
                finished(client, submit(client, content))
            job = Job.objects.filter(kind=Job.Kind.COMPOSE).latest("id")
            assert job.started and job.finished
            work = 1000 * (job.finished - job.started).total_seconds()
            overhead["of which HTTP, queue and polling, ms"].append(overhead["upload to done, ms"][-1] - work)
        yield "Through the site: three people at 0.3 MP", overhead.medians()
        client.get(finished(client, submit(client, setup.at(48)))["image"])
        yield "After a 48 MP photo", {"network worker's peak, MB": peak_memory(workers()["network"].pid)}


def start(setup: Setup) -> Iterator[Table]:
    """Call it with no services running, so that the times include starting them."""
    stage = Stopwatch()
    for _ in range(3):
        with stage("passerby --help"):
            subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
        with stage("passerby up, to healthy"):
            up = _healthy_site()
        up.terminate()
        up.wait()
        with stage("passerby compose, one photo"):
            options = ["-n", "3", f"--out={settings.PASSERBY_HOME / 'results'}"]
            subprocess.run([*COMMAND, "compose", setup.photo, *options], check=True, capture_output=True)
    yield "Later starts", stage.medians()


def first_start(_: Setup) -> Iterator[Table]:
    """Call it in an empty home. The networks' and photos' downloads count only if they were never made."""
    began = time.perf_counter()
    with TemporaryDirectory() as compiled:
        up = _healthy_site(NUMBA_CACHE_DIR=compiled)
        try:
            figures = {"passerby up, to healthy, s": time.perf_counter() - began, "… CPU, s": _cpu_seconds(up.pid)}
            with services():
                while Segment.objects.count() < len(Manifest(settings.STARTER_DIR).entries) and up.poll() is None:
                    time.sleep(0.5)
            figures["to the whole pool, s"] = time.perf_counter() - began
        finally:
            up.terminate()
            up.wait()
    yield "A first start", figures


def _healthy_site(**environment: str) -> subprocess.Popen[str]:
    command = [*COMMAND, "up", "--port=0"]
    up = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=os.environ | environment
    )
    assert up.stdout
    httpx.get(f"{up.stdout.readline().split()[-1]}/healthz", trust_env=False).raise_for_status()
    return up


def _cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, running or ended."""
    root = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in [root, *root.children(recursive=True)])


def workers() -> dict[str, psutil.Process]:
    """The process that does each queue's jobs: the child that its worker forked."""
    lines = {child: " ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)}
    return {
        queue: next(p for p, line in lines.items() if f"--queues={queue}" in line and line == lines.get(p.parent()))
        for queue in Job.Queue.values
    }


def _editing(client: httpx.Client, content: bytes, runs: int) -> dict[str, float]:
    stage = Stopwatch()
    for seed in range(runs + 1):
        with stage("upload to full JPEG"):
            with stage("upload to preview"):
                state = finished(client, url := submit(client, content, people=5, seed=seed))
                client.get(state["preview"]).raise_for_status()
            client.get(state["image"]).raise_for_status()
        if not state["people"]:
            return {"people placed": 0}
        person = state["people"][-1]
        placed = len(state["people"])
        with stage("drag to preview"):
            state = edited(client, state, op="move", person=person["id"], foot=[0.97 * v for v in person["foot"]])
        with stage("a further drag"):
            state = edited(client, state, op="move", person=person["id"], foot=[0.95 * v for v in person["foot"]])
        with stage("candidates"):
            for candidate in client.get(f"{url}/people/{person['id']}/candidates").json()["items"]:
                client.get(candidate["image"]).raise_for_status()
        with stage("shuffle"):
            edited(client, state, op="shuffle")
        with stage("export psd"):
            client.get(f"{url}/export.psd").raise_for_status()
        client.delete(url)
    return {f"12 MP: {name}": value for name, value in stage.medians().items()} | {"people placed": placed}
