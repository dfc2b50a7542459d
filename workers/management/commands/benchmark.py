import io
import multiprocessing
import resource
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django
import numpy as np
from django.core.management import CommandError, CommandParser

from compositor import export
from compositor.compose import compose
from compositor.document import Brief
from compositor.geometry import resize, size_with_area
from compositor.methods import METHODS
from compositor.photo import Photo, decode, read_srgb
from compositor.render.picture import render
from compositor.scene import Scene
from compositor.where.spots import Draw
from workers.management.base import PasserbyCommand, whole_number

MEGAPIXELS = (0.3, 12, 48)
PEOPLE = 3


class Command(PasserbyCommand):
    help = "Time each stage of a warm job for three people, and measure peak memory, at 0.3, 12 and 48 megapixels."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=Path, nargs="?", help="A photo with ground (default: one of the pool's).")
        parser.add_argument("--method", choices=list(METHODS), default="default")
        parser.add_argument("--runs", type=whole_number(1, 1000), default=5, help="Times are medians of this many.")

    def handle(self, *args: Any, photo: Path | None, method: str, runs: int, **options: Any) -> None:
        from workers.services.shared import services
        from workers.starter import load_starter_pool, some_pool_photo

        columns = []
        with services():
            load_starter_pool()
            if not (photo := photo or some_pool_photo()):
                raise CommandError("The pool has no photos to time with. Name a photo.")
            pixels = read_srgb(photo)
            for megapixels in MEGAPIXELS:
                self.stderr.write(f"Timing {megapixels} MP…", style_func=str)
                # A new process for each size, so that each has a peak of its own.
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), django.setup) as process:
                    columns.append(process.submit(_measure, _jpeg(pixels, megapixels), method, runs).result())
        self.stdout.write(f"{photo.name}, method {method}, median of {runs}")
        self.stdout.write(f"{'':22}" + "".join(f"{megapixels:>9} MP" for megapixels in MEGAPIXELS))
        for name in columns[0]:
            self.stdout.write(f"{name:22}" + "".join(f"{column[name]:12.0f}" for column in columns))


def _jpeg(pixels: Any, megapixels: float) -> bytes:
    """The photo at this size, with some noise so that it is no quicker to decode than a camera's."""
    sized = resize(pixels, size_with_area(pixels.shape[1::-1], megapixels * 1e6))
    noise = np.random.default_rng(0).integers(0, 5, (*sized.shape[:2], 1), np.uint8)
    return export.encode(Photo(np.minimum(sized, 250) + noise), None, "jpg")


def _measure(content: bytes, method: str, runs: int) -> dict[str, float]:
    """The work of the network worker on a new photo, less the storing of files."""
    from compositor.networks.bundle import Networks
    from webapp.pool.database import DatabasePool

    networks, pool = Networks(), DatabasePool()
    times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        times[f"{name}, ms"].append(1000 * (time.perf_counter() - start))

    for seed in range(runs + 1):
        brief = Brief(people=PEOPLE, method=method, seed=seed)
        with stage("total"):
            with stage("decode"):
                photo = decode(io.BytesIO(content))
            with stage("analyse and place"):
                scene = Scene.of(photo, networks)
                METHODS[method].place(scene, PEOPLE, Draw(seed))
            with stage("cast and light"):
                document = compose(scene, brief, pool)
            with stage("render"):
                picture = render(document, photo, pool.cutout)
            with stage("export"):
                export.preview(photo)
                export.preview(picture, document)
                export.encode(picture, document, "jpg")
        del photo, picture
    medians = {name: statistics.median(values[1:]) for name, values in times.items()}
    return {**medians, "people placed": len(document.people), "peak memory, MB": _peak_memory() / 1e6}


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
