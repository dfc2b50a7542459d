"""What the parts of the benchmark share."""

import secrets
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from django.conf import settings
from django.contrib.auth.models import User

from compositor.core.geometry import Array, resize, size_of, size_with_area
from compositor.core.photo import Photo, read_srgb
from compositor.export.flat import encode
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for
from workers.services import site

COMMAND = [sys.executable, "-P", "-c", "from workers.cli import main; main()"]
Table = tuple[str, dict[str, float]]
"""A title, and figures by name."""


@dataclass
class Setup:
    photo: Path
    method: str
    runs: int

    @cached_property
    def scenes(self) -> list[Path]:
        """Photos of about 640 pixels: COCO's `scenes` if there are any."""
        return sorted(settings.COCO_DIR.glob("scenes/*.jpg") if settings.COCO_DIR else []) or [self.photo] * 6

    def at(self, megapixels: float) -> bytes:
        """The photo as a JPEG of this size."""
        return jpeg_at(read_srgb(self.photo), megapixels)


class Stopwatch(defaultdict[str, list[float]]):
    """`with stopwatch("name"):` times a block, and appends its milliseconds under "name, ms"."""

    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[f"{name}, ms"].append(1000 * (time.perf_counter() - start))

    def medians(self) -> dict[str, float]:
        """Each stage's median time, leaving out its first run, which is a warm-up."""
        return {name: statistics.median(values[1:] or values) for name, values in self.items()}


def jpeg_at(pixels: Array, megapixels: float) -> bytes:
    """The photo at this size, with some noise so that it is no quicker to decode than a camera's."""
    sized = resize(pixels, size_with_area(size_of(pixels), megapixels * 1e6))
    noise = np.random.default_rng(0).integers(0, 5, (*sized.shape[:2], 1), np.uint8)
    return encode(Photo(np.minimum(sized, 250) + noise), None, "jpg")


@contextmanager
def serving() -> Iterator[str]:
    with site.listen(0) as listener, site.running(listener) as served:
        yield served.url


def new_user(url: str) -> httpx.Client:
    token = Token.issue(owner_for(User.objects.create_user(secrets.token_hex(4))), "Benchmark")
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=None, trust_env=False)


def submit(client: httpx.Client, content: bytes, ground: bytes | None = None, **fields: Any) -> str:
    files = {"photo": content} | ({"ground": ground} if ground else {})
    created = client.post("/api/compositions", data={"people": 3} | fields, files=files)
    return f"/api/compositions/{created.raise_for_status().json()['id']}"


def finished(client: httpx.Client, url: str) -> dict[str, Any]:
    """Poll a job as often as the page does, and return its last state."""
    while (state := client.get(url).raise_for_status().json())["status"] in {"queued", "running"}:
        time.sleep(0.05)
    return state


def edited(client: httpx.Client, state: dict[str, Any], **edit: Any) -> dict[str, Any]:
    """Make one edit, fetch its preview, and return the new state."""
    answer = client.post(
        f"/api/compositions/{state['id']}/edits", json={"revision": state["revision"], "edits": [edit]}
    )
    state = answer.raise_for_status().json()
    client.get(state["preview"]).raise_for_status()
    return state
