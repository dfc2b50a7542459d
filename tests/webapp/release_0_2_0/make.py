"""Makes the other files of this folder by using Passerby 0.2.0, on drawn pictures alone.

Run it inside a checkout of commit 112ff79, with that folder as PYTHONPATH: it imports that release's modules.
"""

import json
import lzma
import os
import shutil
import tempfile
from pathlib import Path

import cv2
import django
import numpy as np

HERE = Path(__file__).parent
ROOT = Path(tempfile.mkdtemp(prefix="passerby-"))
(ROOT / "coco" / "val2017").mkdir(parents=True)
os.environ |= {
    "DJANGO_SETTINGS_MODULE": "webapp.settings",
    "PASSERBY_HOME": str(ROOT / "home"),
    "PASSERBY_COCO_DIR": str(ROOT / "coco"),
    "PASSERBY_STARTER_DIR": str(ROOT / "starter"),
    "PASSERBY_SECRET_KEY": "a key for tests",
}
django.setup()

# ruff: noqa: E402, I001
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.test.utils import setup_test_environment

from compositor.networks.bundle import Networks
from tests import drawings
from tests.seeded_study import seed
from tests.webapp.studies.test_taking_part import Visitor
from webapp.accounts.models import Token
from webapp.accounts.ownership import owner_for
from webapp.compositions import queue
from webapp.compositions.models import Composition, Job
from webapp.pool.models import Segment
from webapp.studies import exports
from workers import runner
from workers.pool.starter import load_starter_pool
from workers.services.shared import services

NETWORKS = Networks()


def work():
    while job := Job.objects.filter(status=Job.Status.QUEUED).first():
        runner.run(queue.claim(job.queue), NETWORKS if job.queue == Job.Queue.NETWORK else None)


def photo():
    """A walker on a lawn. It repeats sideways, and both pictures use it, so that the backup compresses well."""
    pixels = np.tile(drawings.lawn(200, 150)[:, 80:100], (1, 10, 1))
    skin = (225, 175, 140)
    trousers = (30, 40, 90)
    limbs = [
        ((168, 95), (163, 128), trousers, 6),
        ((172, 95), (177, 128), trousers, 6),
        ((162, 72), (157, 96), skin, 3),
        ((178, 72), (183, 96), skin, 3),
        ((170, 74), (170, 92), (200, 30, 30), 14),
        ((170, 58), (170, 59), (50, 30, 20), 10),
        ((170, 61), (170, 63), skin, 8),
    ]
    for start, end, colour, width in limbs:
        cv2.line(pixels, start, end, colour, width, cv2.LINE_AA)
    return drawings.saved(pixels, "PNG")


class Account:
    def __init__(self, name, **flags):
        self.token = Token.issue(owner_for(User.objects.create_user(name, password=name, **flags)), "Tests")
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    def get(self, path):
        response = self.client.get(path)
        assert response.status_code == 200, path
        return response.getvalue()

    def post(self, path, **body):
        response = self.client.post(path, body, "application/json")
        assert response.status_code < 300, response.text

    def send(self, path, **form):
        response = self.client.post(path, form)
        assert response.status_code == 202, response.text
        work()
        return f"{path}/{response.json()['id']}"

    def state(self, url):
        return json.loads(self.get(url))

    def edit(self, url, *edits):
        self.post(f"{url}/edits", revision=self.state(url)["revision"], edits=edits)


def use_the_site():
    architect = Account("architect")
    curator = Account("curator", is_staff=True)
    cutout = SimpleUploadedFile("colleague.png", drawings.dressed(1, (45, 120)))
    architect.send("/api/imports", files=cutout, licence="Own or licensed")
    private = Segment.objects.get(owner__isnull=False).key
    cutout = SimpleUploadedFile("volunteer.png", drawings.dressed(2, (45, 120)))
    curator.send("/api/imports", files=cutout, licence="CC BY 4.0", author="A volunteer", common=True)
    added = Segment.objects.get(author="A volunteer").key
    curator.post("/api/segments/changes", keys=[added], status="approved")
    curator.post("/api/segments/changes", keys=["figure-2"], status="rejected")
    curator.post("/api/segments/changes", keys=["figure-0"], author="A curator's credit", tags={"clothing": "winter"})

    first = architect.send("/api/compositions", photo=SimpleUploadedFile("lawn.png", photo()), people=1)
    architect.edit(
        first,
        *({"op": "delete", "person": person["id"]} for person in architect.state(first)["people"]),
        {"op": "add", "foot": [30, 140], "segment": private},
        {"op": "add", "foot": [80, 130], "segment": "figure-0"},
        {"op": "add", "foot": [120, 140], "segment": "figure-1"},
    )
    architect.edit(first, {"op": "erase", "point": [170, 85]})
    architect.edit(
        first,
        {"op": "flip", "person": 2},
        {"op": "lock", "person": 1},
        {"op": "adjust", "person": 2, "exposure": -0.5},
        {"op": "sun", "direction": 30, "length": 1.2, "strength": 0.5},
        {"op": "paint", "points": [[10, 100]], "radius": 8, "zone": "forbidden"},
    )
    second = curator.send(
        "/api/compositions", photo=SimpleUploadedFile("park.png", photo()), people=1, method="paper", seed=1
    )
    curator.edit(
        second,
        {"op": "swap", "person": 1, "segment": added},
        {"op": "move", "person": 1, "foot": [100, 135]},
        {"op": "scale", "person": 1, "height": 90},
    )

    study = seed(id_parameter="PROLIFIC_PID", opinions=2, pictures=2, controls=1)
    Visitor(study, "careful").finish()
    Visitor(study, "careless").finish(honest=False)
    Visitor(study, "unfinished").step("show")

    curator.post("/api/segments/figure-1/purge")
    work()
    pictures = {}
    for name, account, url in (("lawn", architect, first), ("park", curator, second)):
        (HERE / f"{name}.png").write_bytes(account.get(f"{url}/export.png"))
        composition = Composition.objects.get(id=url.rpartition("/")[2])
        pictures[name] = {
            "token": account.token,
            "url": url,
            "documents": list(composition.revisions.order_by("id").values_list("content", flat=True)),
            "masks": [a["segmentation"] for a in account.state(f"{url}/export.coco")["annotations"]],
        }
    fields = ("key", "status", "licence", "author", "source", "cutouts", "width", "height", "owner__user__username")
    return {
        "pictures": pictures,
        "segments": list(Segment.objects.order_by("key").values(*fields)),
        "study": {name: exports.FILES[name](study) for name in ("judgments.csv", "payments.csv")},
    }


def main():
    setup_test_environment()
    drawings.POOL_SIZE = 4
    drawings.write_pool(ROOT / "starter", ROOT / "coco" / "val2017")
    wait = queue.wait
    queue.wait = lambda job: work() or wait(job)
    with services():
        load_starter_pool()
        (HERE / "expected.json").write_text(json.dumps(use_the_site()) + "\n")
        call_command("pool", "export", HERE / "pool.zip")
        call_command("backup", ROOT / "backup.zip")
    (HERE / "backup.zip.xz").write_bytes(lzma.compress((ROOT / "backup.zip").read_bytes()))


try:
    main()
finally:
    shutil.rmtree(ROOT)
