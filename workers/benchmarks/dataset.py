"""How quickly `passerby dataset` gives further variants of photos that it has analysed."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from workers.benchmarks.common import COMMAND, Setup, Table

_PHOTOS = 20
_FURTHER = 1000


def run(setup: Setup) -> Iterator[Table]:
    """The whole command with its default options and no workers: start-up, files and the report are included."""
    photos = list(dict.fromkeys(setup.scenes))[:_PHOTOS]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "set")

        def make(variants: int) -> tuple[float, float]:
            """Seconds on the clock, and of processor time in all the command's processes."""
            start = time.perf_counter()
            used = sum(os.times()[2:4])
            command = [*COMMAND, "dataset", *map(str, photos), "--out", str(out), "--variants", str(variants)]
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - start, sum(os.times()[2:4]) - used

        make(1)
        each = _FURTHER // len(photos)
        seconds, processor = make(1 + each)
        sets = [json.loads(file.read_bytes()) for file in out.glob("annotations/*.json")]
    further = each * len(photos)
    people = sum("segment" in one for data in sets for one in data["annotations"])
    figures = {
        "variants a second": further / seconds,
        "processor time for each, ms": 1000 * processor / further,
        "people in each": people / sum(len(data["images"]) for data in sets),
    }
    yield f"{further:,} further variants of {len(photos)} photos", figures
