import multiprocessing
import secrets
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import django
import httpx
import numpy as np
from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser

from compositor.export.flat import encode
from compositor.geometry import Array, resize, size_of, size_with_area
from compositor.methods import METHODS
from compositor.photo import Photo, read_srgb
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for
from workers.management.base import PasserbyCommand, whole_number
from workers.pool.starter import load_starter_pool, some_pool_photo
from workers.services import site
from workers.services.shared import is_only_holder, lock_file, services
from workers.timing import time_site, time_stages

MEGAPIXELS = (0.3, 12, 48)


class Command(PasserbyCommand):
    help = "Time each stage of a warm job at 0.3, 12 and 48 megapixels, with peak memory; then time the editor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=Path, nargs="?", help="A photo with ground (default: one of the pool's).")
        parser.add_argument("--method", choices=list(METHODS), default="default")
        parser.add_argument("--runs", type=whole_number(1, 1000), default=5, help="Times are medians of this many.")

    def handle(self, *args: Any, photo: Path | None, method: str, runs: int, **options: Any) -> None:
        with services():
            load_starter_pool()
            if not (photo := photo or some_pool_photo()):
                raise CommandError("The pool has no photos to time with. Name a photo.")
            pixels, columns = read_srgb(photo), []
            for megapixels in MEGAPIXELS:
                self.stderr.write(f"Timing {megapixels} MP…", style_func=str)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), django.setup) as process:
                    columns.append(process.submit(time_stages, _jpeg(pixels, megapixels), method, runs).result())
            self.stdout.write(f"{photo.name}, method {method}, median of {runs}")
            self._table("In one process", dict(zip(MEGAPIXELS, columns, strict=True)))
            self._time_site(_jpeg(pixels, 12), runs)

    def _time_site(self, content: bytes, runs: int) -> None:
        with lock_file("up") as lock:
            if not is_only_holder(lock):
                self.stdout.write("The editor was not timed, because `passerby up` is running and would disturb it.")
                return
            self.stderr.write("Timing the editor…", style_func=str)
            user = User.objects.create_user(f"benchmark-{secrets.token_hex(4)}")
            headers = {
                "Authorization": f"Bearer {Token.issue(owner_for(user), 'Benchmark')}",
                "X-Forwarded-Proto": "https",
            }
            try:
                with (
                    site.listen(0) as listener,
                    site.running(listener) as served,
                    httpx.Client(base_url=served.url, headers=headers, timeout=None, trust_env=False) as client,
                ):
                    self._table("Through the site", {12: time_site(client, content, runs)})
            finally:
                user.delete()

    def _table(self, title: str, columns: dict[float, dict[str, float]]) -> None:
        self.stdout.write(f"\n{title:24}" + "".join(f"{megapixels:>9} MP" for megapixels in columns))
        for name in next(iter(columns.values())):
            self.stdout.write(f"{name:24}" + "".join(f"{column[name]:12.0f}" for column in columns.values()))


def _jpeg(pixels: Array, megapixels: float) -> bytes:
    """The photo at this size, with some noise so that it is no quicker to decode than a camera's."""
    sized = resize(pixels, size_with_area(size_of(pixels), megapixels * 1e6))
    noise = np.random.default_rng(0).integers(0, 5, (*sized.shape[:2], 1), np.uint8)
    return encode(Photo(np.minimum(sized, 250) + noise), None, "jpg")
