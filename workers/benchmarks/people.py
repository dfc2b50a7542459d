"""Importing, erasing and reviewing people, through the site."""

import io
import time
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any
from zipfile import ZipFile

import httpx
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from compositor.analysis.scene import Scene
from compositor.core.geometry import Transform, resize, shrink, size_of
from compositor.core.photo import Photo
from compositor.networks.bundle import Networks
from compositor.people.appearance import APPEARANCE
from compositor.people.detection import people_in
from webapp.jobs.models import Job
from webapp.pool.files import jpeg, pixels_of, png, read_cutout
from webapp.pool.models import Segment
from workers.benchmarks import large_pool
from workers.benchmarks.common import Setup, Stopwatch, Table, edited, finished, jpeg_at, new_user, serving, submit
from workers.services.processes import wait_for

_MOST_RUNS = 3
"""Each imports three files and erases someone. More would take over two minutes on a slow machine."""
_PATIENCE = 60
"""Seconds."""
_FILES = 500
_SEGMENTS = 50_000


def run(setup: Setup) -> Iterator[Table]:
    subjects = list(islice(_alone_in_their_photos(), min(setup.runs, _MOST_RUNS) + 1))
    stage = Stopwatch()
    with serving() as url:
        for segment in subjects:
            assert segment.photo
            pixels = pixels_of(segment.photo.file)
            cutout = read_cutout(segment.cutouts["soft"])
            large = jpeg_at(pixels, 12)
            tall = (round(2000 * segment.width / segment.height), 2000)
            cases = {
                "import from a photo, 640 px": jpeg(shrink(pixels, 640)),
                "import from a photo, 12 MP": large,
                "import a ready-made PNG, 2,000 px": png(resize(cutout, tall)),
            }
            for name, content in cases.items():
                with new_user(url) as client, stage(name):
                    state = finished(client, _send(client, "file", content))
                with stage(later := f"… and its chores afterwards, {name.rpartition(', ')[2]}"):
                    wait_for(lambda: not Job.objects.unfinished().exists(), _PATIENCE)
                if state["people"] != 1:
                    stage[f"{name}, ms"].pop()
                    stage[f"{later}, ms"].pop()
            with new_user(url) as client:
                state = finished(client, submit(client, large, people=1))
                point = Transform.between(size_of(pixels), (state["width"], state["height"])).point(segment.box.centre)
                with stage("erase one person, 12 MP"):
                    edited(client, state, op="erase", point=point)
        yield "From upload to done, where one person was added", stage.medians()


def review(setup: Setup) -> Iterator[Table]:
    key = Segment.objects.common().latest("height").key
    with serving() as url:
        yield f"A picture during an import of {_FILES} photos", _during_import(url, setup)
        yield f"Review with {_SEGMENTS:,} segments", _review(url, key, setup.runs)


def _alone_in_their_photos() -> Iterator[Segment]:
    """The tallest first. The pool holds only a few people of each photo, so the detector is asked about the rest."""
    networks = Networks()
    for segment in Segment.objects.common().exclude(photo=None).order_by("-height"):
        assert segment.photo
        if len(people_in(Scene.of(Photo(pixels_of(segment.photo.file)), networks))) == 1:
            yield segment


def _send(client: httpx.Client, name: str, content: bytes) -> str:
    return (
        f"/api/imports/{client.post('/api/imports', files={'files': (name, content)}).raise_for_status().json()['id']}"
    )


def _during_import(url: str, setup: Setup) -> dict[str, float]:
    content = io.BytesIO()
    with ZipFile(content, "w") as files:
        photos = (segment.photo for segment in Segment.objects.common().select_related("photo") if segment.photo)
        for number, photo in enumerate(islice(cycle(photos), _FILES)):
            with photo.file.open("rb") as file:
                files.writestr(f"{number}.jpg", file.read())
    waits = []
    steps = []
    with new_user(url) as importer, new_user(url) as client:
        batch = _send(importer, "photos.zip", content.getvalue())
        photo_content = setup.at(0.3)
        for number in range(2 * setup.runs):
            time.sleep(0.3 * number % 2)
            picture = submit(client, photo_content)
            before = Job.objects.filter(chore=True, status=Job.Status.RUNNING).values_list("id", flat=True)
            seen = set(before)
            while client.get(picture).json()["status"] == "queued":
                running = set(before.all())
                seen |= running if client.get(picture).json()["status"] == "queued" else set()
                time.sleep(0.05)
            finished(client, picture)
            job = Job.objects.filter(chore=False).latest("id")
            assert job.started
            waits.append(1000 * (job.started - job.created).total_seconds())
            steps.append(len(seen))
        importer.post(f"{batch}/cancel").raise_for_status()
    return {"longest wait, ms": max(waits), "most tasks waited for": max(steps)}


def _review(url: str, key: str, runs: int) -> dict[str, float]:
    large_pool.fill(_SEGMENTS, APPEARANCE)
    browser = Client()
    stage = Stopwatch()
    browser.force_login(User.objects.create_user("curator", is_staff=True))
    cookies: dict[str, Any] = {settings.SESSION_COOKIE_NAME: browser.session.session_key}
    pages = {
        "first page": "/pool",
        "last page": f"/pool?start={_SEGMENTS - 48}",
        "filtered": "/pool?pose=walking&facing=back&order=worst",
        "find similar": f"/pool?similar={key}",
        "coverage": "/pool/coverage",
    }
    with httpx.Client(base_url=url, cookies=cookies, trust_env=False) as client:
        for name, path in list(pages.items()) * (runs + 1):
            with stage(name):
                client.get(path).raise_for_status()
    return stage.medians()
