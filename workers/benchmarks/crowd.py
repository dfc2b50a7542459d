"""Times 200 people in a 4K picture: the editor's requests, and the library with a depth pass."""

from collections.abc import Iterator

import numpy as np
import tifffile
from django.conf import settings

from compositor.core.geometry import resize
from compositor.core.photo import Photo, read_srgb
from compositor.export.flat import encode
from workers.benchmarks.common import Setup, Stopwatch, Table, edited, finished, new_user, serving, submit

PEOPLE = 200
_WIDTH, _HEIGHT = 3840, 2160
_CAMERA_HEIGHT = 12
"""In metres. The photo is said to show level ground from there, up to its top, so that it has room for them all."""
_FOCAL = 35


def run(setup: Setup) -> Iterator[Table]:
    yield "Through the site: a crowd in 4K", _through_the_site(setup)
    yield "Through the library: a crowd in a 16-bit 4K TIFF, with a depth pass", _through_the_library(setup)


def _through_the_library(setup: Setup) -> dict[str, float]:
    import passerby

    photo, depth, result = (settings.PASSERBY_HOME / f"{name}.tif" for name in ("render", "depth", "result"))
    tifffile.imwrite(photo, resize(read_srgb(setup.photo) * np.uint16(257), (_WIDTH, _HEIGHT)), compression="zlib")
    metres = _CAMERA_HEIGHT * _FOCAL / 36 * _WIDTH / (np.arange(_HEIGHT, dtype=np.float32) + 0.5)
    tifffile.imwrite(depth, np.tile(metres[:, None], _WIDTH), compression="zlib")
    stage = Stopwatch()
    for seed in range(setup.runs + 1):
        with stage("a crowd from file to file" if seed else "the first, with its start-up"):
            picture = passerby.compose(photo, PEOPLE, seed=seed, depth=depth, focal=_FOCAL, ground=np.ones((9, 16)))
            picture.save(result)
    return {**stage.medians(), "people placed": len(picture.people)}


def _through_the_site(setup: Setup) -> dict[str, float]:
    stage = Stopwatch()
    content = encode(Photo(resize(read_srgb(setup.photo), (_WIDTH, _HEIGHT))), None, "jpg")
    ground = encode(Photo(np.full((9, 16, 3), 255, np.uint8)), None, "png")
    with serving() as url, new_user(url) as client:
        for seed in range(2):
            with stage("upload to full JPEG"):
                path = submit(
                    client, content, ground, people=PEOPLE, seed=seed, horizon=0, camera_height=_CAMERA_HEIGHT
                )
                state = finished(client, path)
                client.get(state["image"]).raise_for_status()
        people = state["people"]
        for number, person in enumerate(people[-4 * setup.runs - 2 :]):
            with stage("drag in a crowd" if number else "the first drag"):
                state = edited(client, state, op="move", person=person["id"], foot=[0.98 * v for v in person["foot"]])
            with stage("candidates"):
                client.get(f"{path}/people/{person['id']}/candidates").raise_for_status()
        for run in range(setup.runs + 1):
            with stage("finish everybody"):
                state = edited(client, state, op="finish", exposure=0.1 * (run % 2 + 1))
    return {**stage.medians(), "people placed": len(people)}
