"""A new photo's stages in one process, beside the network passes that the paper's recipe needs."""

import io
import multiprocessing
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import django
from django.conf import settings

from compositor.analysis.scene import Scene
from compositor.compose import compose
from compositor.core.document import Brief, Document
from compositor.core.files import whole_file
from compositor.core.photo import decode, read, read_srgb, shrunk
from compositor.core.spots import Sampling
from compositor.export import write
from compositor.export.flat import PREVIEW_SIDE, encode, preview
from compositor.export.source import ExportSource
from compositor.methods import METHODS
from compositor.networks.bundle import Networks
from compositor.networks.devices import gpus
from compositor.render.picture import Renderer
from webapp.pool.database import DatabasePool
from webapp.processes import cores
from workers.benchmarks.common import COMMAND, Setup, Stopwatch, Table

PEOPLE = 3
_BATCH_PER_CORE = 45


def run(setup: Setup) -> Iterator[Table]:
    yield "New photos with three people, from file to file", _against_the_paper(setup)


def stages(setup: Setup) -> Iterator[Table]:
    for megapixels in (0.3, 12, 48):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), django.setup) as process:
            figures = process.submit(_stages, setup.at(megapixels), setup.method, setup.runs).result()
        yield f"One photo of {megapixels} MP", figures


def batch(setup: Setup) -> Iterator[Table]:
    """`passerby compose` on a folder. The first third of the results is left out, since it includes starting up."""
    folder, out = settings.PASSERBY_HOME / "photos", settings.PASSERBY_HOME / "results"
    folder.mkdir()
    for number, path in enumerate(islice(cycle(setup.scenes), _BATCH_PER_CORE * cores())):
        shutil.copy(path, folder / f"{number}{path.suffix}")
    options = [f"-n{PEOPLE}", f"--method={setup.method}", f"--out={out}"]
    subprocess.run([*COMMAND, "compose", folder, *options], check=True, capture_output=True)
    ends = sorted(path.stat().st_mtime for path in out.glob("*.json"))
    ends = ends[len(ends) // 3 :]
    rate = (len(ends) - 1) / (ends[-1] - ends[0])
    yield "A folder of new photos, with three people", {f"pictures a second, on a {'GPU' if gpus() else 'CPU'}": rate}


def _file_to_file(method: str, networks: Networks, pool: DatabasePool, path: Path) -> Document:
    photo = read(path)
    document = compose(Scene.of(photo, networks), Brief(people=PEOPLE, method=method), pool)
    with whole_file(settings.PASSERBY_HOME / path.name) as file:
        write("jpg", ExportSource(document, photo, Renderer(pool.cutout), path.name), file)
    return document


def _against_the_paper(setup: Setup) -> dict[str, float]:
    """Times our pipeline and the paper's network passes in turns, so that both meet the same load."""
    import torch
    from transformers import DetrForObjectDetection, ResNetModel

    from compositor.core.geometry import resize
    from compositor.networks import runtime
    from compositor.networks.catalogue import DETR, RESNET

    networks = Networks()
    pool = DatabasePool()
    stage = Stopwatch()
    detr = runtime.load(DetrForObjectDetection, DETR)
    resnet = runtime.load(ResNetModel, RESNET)
    networks.warm_up()
    for number, path in enumerate(setup.scenes):
        with stage("Passerby"):
            document = _file_to_file(setup.method, networks, pool, path)
        if len(document.people) < PEOPLE and len(stage["Passerby, ms"]) > 1:
            stage["Passerby, ms"].pop()
        elif number % 2 == 0:
            pixels = read_srgb(path)
            # DETR's usual input: 800 pixels on the shorter side, and at most 1,333 on the longer.
            scale = min(800 / min(document.size), 1333 / max(document.size))
            sizes = [(round(document.width * scale), round(document.height * scale)), (224, 224)]
            large, small = (
                runtime.normalised(runtime.tensor(resize(pixels, size)[None])).contiguous() for size in sizes
            )
            with stage("The paper's passes"), torch.inference_mode():
                detr(large)
                for _ in range(1 + PEOPLE):
                    runtime.array(resnet(small).pooler_output)
    ours, theirs = stage.medians().values()
    device = "on a GPU" if gpus() else "with bfloat16" if runtime.has_bf16() else "without bfloat16"
    return {**stage.medians(), f"times as fast, {device}": theirs / ours, "photos": len(stage["Passerby, ms"]) - 1}


def _stages(content: bytes, method: str, runs: int) -> dict[str, float]:
    """From a file to its preview and its full-size JPEG. Peak memory is the process's, so give it a new one."""
    networks = Networks()
    pool = DatabasePool()
    stage = Stopwatch()
    renderer = Renderer(pool.cutout)
    for seed in range(runs + 1):
        with stage("total"):
            with stage("decode"):
                photo = decode(io.BytesIO(content))
            with stage("analyse and place"):
                scene = Scene.of(photo, networks)
                METHODS[method].place(scene, PEOPLE, Sampling(seed))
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
    return {**stage.medians(), "people placed": len(document.people), "peak memory, MB": peak_memory("self")}


def peak_memory(process: int | str) -> float:
    """In MB. `ru_maxrss` would include the peak of the process that started this one."""
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
