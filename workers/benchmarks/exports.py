"""Every export of the largest photo that the site takes: its time, and the memory of the worker that writes it."""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from compositor.export import WRITERS
from webapp.jobs.models import Job
from workers.benchmarks.common import Setup, Stopwatch, Table, finished, new_user, serving, submit
from workers.benchmarks.pipeline import peak_memory
from workers.benchmarks.served import workers

MEGAPIXELS = 119
_QUALITY = 80
"""Keeps the photo under the limit on uploads."""
_RESET_PEAK = "5"
"""What Linux's `clear_refs` takes to mean that."""


def run(setup: Setup) -> Iterator[Table]:
    """Each is timed once, from the request to its last byte, and so includes decoding the photo."""
    content = io.BytesIO()
    Image.open(io.BytesIO(setup.at(MEGAPIXELS))).save(content, "JPEG", quality=_QUALITY)
    stage = Stopwatch()
    peaks = {}
    with serving() as url, new_user(url) as client:
        state = finished(client, path := submit(client, content.getvalue(), people=5))
        worker = workers()[Job.Queue.LARGE]
        for format in WRITERS:
            Path(f"/proc/{worker.pid}/clear_refs").write_text(_RESET_PEAK)
            with stage(format), client.stream("GET", f"{path}/export.{format}") as answer:
                sum(map(len, answer.raise_for_status().iter_raw()))
            peaks[f"{format}: peak, MB"] = peak_memory(worker.pid)
        kept = worker.memory_info().rss / 1e6
    times = stage.medians()
    worst = {"slowest export, ms": max(times.values()), "largest peak, MB": max(peaks.values())}
    yield f"Exports of {len(state['people'])} people at {MEGAPIXELS} MP", times | peaks | worst | {"kept, MB": kept}
