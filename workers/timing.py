"""Times a new photo's stages in this process, and edits through a running site."""

import io
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from compositor.compose import compose
from compositor.document import Brief
from compositor.export.flat import PREVIEW_SIDE, encode, preview
from compositor.methods import METHODS
from compositor.photo import decode, shrunk
from compositor.render.picture import Renderer
from compositor.scene import Scene
from compositor.where.spots import Draw
from webapp.pool.database import DatabasePool

PEOPLE = 3
EDITED_PEOPLE = 5


class Stopwatch(defaultdict[str, list[float]]):
    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[f"{name}, ms"].append(1000 * (time.perf_counter() - start))

    def medians(self) -> dict[str, float]:
        """Less each stage's first run, which warms it."""
        return {name: statistics.median(values[1:]) for name, values in self.items()}


def time_stages(content: bytes, method: str, runs: int) -> dict[str, float]:
    """From a file to its preview and its full-size JPEG. Peak memory is the process's, so give it a new one."""
    from compositor.networks.bundle import Networks

    networks, pool, stage = Networks(), DatabasePool(), Stopwatch()
    renderer = Renderer(pool.cutout)
    for seed in range(runs + 1):
        with stage("total"):
            with stage("decode"):
                photo = decode(io.BytesIO(content))
            with stage("analyse and place"):
                scene = Scene.of(photo, networks)
                METHODS[method].place(scene, PEOPLE, Draw(seed))
            with stage("cast and light"):
                document = compose(scene, Brief(people=PEOPLE, method=method, seed=seed), pool)
            with stage("preview"):
                encode(small := shrunk(photo, PREVIEW_SIDE), None, "jpg")
                preview(document, small, renderer)
            with stage("render"):
                picture = renderer.render(document, photo)
            with stage("encode"):
                encode(picture, document, "jpg")
        del photo, picture
    # `ru_maxrss` would include the peak of the process that started this one.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return {**stage.medians(), "people placed": len(document.people), "peak memory, MB": peak / 1e6}


def time_site(client: httpx.Client, content: bytes, runs: int) -> dict[str, float]:
    """The requests that the editor makes, each up to the last byte of the pictures that it then shows."""
    stage = Stopwatch()

    def fetch(path: str) -> httpx.Response:
        return client.get(path).raise_for_status()

    def edit(state: dict[str, Any], **fields: Any) -> dict[str, Any]:
        answer = client.post(f"{url}/edits", json={"revision": state["revision"], "edits": [fields]})
        fetch(answer.raise_for_status().json()["preview"])
        return answer.json()

    for seed in range(runs + 1):
        with stage("upload to preview"):
            created = client.post(
                "/api/compositions", data={"people": EDITED_PEOPLE, "seed": seed}, files={"photo": content}
            )
            url = f"/api/compositions/{created.raise_for_status().json()['id']}"
            while (state := fetch(url).json())["status"] in {"queued", "running"}:
                time.sleep(0.05)
            if not state["people"]:
                return {"people placed": 0}
            fetch(state["preview"])
        person, placed = state["people"][-1], len(state["people"])
        with stage("drag to preview"):
            state = edit(state, op="move", person=person["id"], foot=[0.97 * value for value in person["foot"]])
        with stage("candidates"):
            for candidate in fetch(f"{url}/people/{person['id']}/candidates").json()["items"]:
                fetch(candidate["image"])
        with stage("shuffle"):
            edit(state, op="shuffle")
        for format in ("jpg", "psd"):
            with stage(f"export {format}"):
                fetch(f"{url}/export.{format}")
        client.delete(url)
    return {**stage.medians(), "people placed": placed}
