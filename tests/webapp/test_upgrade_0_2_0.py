"""A backup and a pool archive that 0.2.0 wrote open whole. `release_0_2_0/make.py` says what is in them."""

import csv
import io
import json
import lzma
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from django.conf import global_settings
from django.contrib.contenttypes.models import ContentType
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connections
from django.test import Client
from PIL import Image
from pycocotools import mask as rle

from compositor.core.document import Document
from compositor.who.descriptors import DINO
from compositor.who.memory_sources import archive_pool
from compositor.who.pool import Query
from webapp.compositions.models import Composition
from webapp.pool.models import Segment, Tombstone
from webapp.pool.starter import load_starter_pool
from webapp.studies import exports
from webapp.studies.models import Study
from workers import backups

RELEASE = Path(__file__).with_name("release_0_2_0")
EXPECTED = json.loads((RELEASE / "expected.json").read_bytes())
PURGED = "figure-1"


@pytest.fixture
def backup(tmp_path):
    path = tmp_path / "backup.zip"
    path.write_bytes(lzma.decompress((RELEASE / "backup.zip.xz").read_bytes()))
    return path


@pytest.fixture
def restored(backup, settings, tmp_path, monkeypatch):
    """Restores the backup into a database and a home of its own, and upgrades it as the next start would."""
    pg_restore = backups.program("pg_restore")
    monkeypatch.setattr(backups, "program", lambda _: pg_restore)
    settings.PASSERBY_HOME = tmp_path
    settings.MEDIA_ROOT = tmp_path / "media"
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    usual = connections["default"]
    with usual._nodb_cursor() as cursor:
        cursor.execute("CREATE DATABASE restored")
    own = usual.copy()
    own.settings_dict["NAME"] = "restored"
    connections["default"] = own
    ContentType.objects.clear_cache()
    try:
        backups.restore(backup)
        settings.SECRET_KEY = (tmp_path / "secret-key").read_text()
        call_command("migrate", verbosity=0)
        load_starter_pool()
        yield
    finally:
        own.close()
        connections["default"] = usual
        ContentType.objects.clear_cache()
        with usual._nodb_cursor() as cursor:
            cursor.execute("DROP DATABASE restored WITH (FORCE)")


def test_a_home_opens_whole(restored, work):
    check_the_pool()
    check_the_accounts()
    check_the_study()
    for name, picture in EXPECTED["pictures"].items():
        check_a_picture(name, **picture)


def check_the_pool():
    for fields in EXPECTED["segments"]:
        assert Segment.objects.filter(key=fields["key"]).values(*fields).get() == fields
        assert all(default_storage.exists(name) for name in fields["cutouts"].values())
    curated = Segment.objects.get(key="figure-0")
    assert curated.tags["clothing"] == "winter"
    assert curated.changes.get().by == "curator"
    assert Tombstone.objects.get().key == PURGED
    assert not Segment.objects.filter(key=PURGED).exists()
    assert not Segment.objects.filter(embeddings=None).exists()


def check_the_accounts():
    private = Segment.objects.get(owner__isnull=False)
    for name, status in (("architect", 200), ("curator", 404)):
        client = Client()
        assert client.login(username=name, password=name)
        assert client.get("/gallery").status_code == 200
        assert client.get(f"/api/segments/{private.key}/cutout.png").status_code == status
    assert client.get("/pool").status_code == 200
    assert client.get(Study.objects.get().get_absolute_url()).status_code == 200


def check_the_study():
    def rows(text):
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))

    study = Study.objects.get()
    assert study.state == "running"
    assert all(default_storage.exists(stimulus.file.name) for stimulus in study.stimuli.all())
    for name, text in EXPECTED["study"].items():
        before = rows(text)
        assert len(before) >= 3
        assert [{column: row[column] for column in before[0]} for row in rows(exports.FILES[name](study))] == before


def check_a_picture(name, token, url, documents, masks):
    composition = Composition.objects.get(id=url.rpartition("/")[2])
    revisions = composition.revisions.order_by("id")
    assert [revision.document for revision in revisions] == [Document.model_validate(one) for one in documents]
    client = Client(headers={"Authorization": f"Bearer {token}"})
    state = client.get(url).json()
    assert {person["segment"] for person in state["people"]} == {p["segment"] for p in documents[-1]["people"]}
    assert client.get(state["preview"]).status_code == 200

    # 0.2.0's stored export misstated the licence, and is gone.
    assert not composition.current.exports.exists()
    drawn = np.asarray(Image.open(io.BytesIO(client.get(f"{url}/export.png").getvalue()))).astype(int)
    difference = np.abs(drawn - Image.open(RELEASE / f"{name}.png")).max(-1)
    assert masks
    for mask in masks:
        inside = cv2.erode(rle.decode(mask), np.ones((5, 5))) > 0
        assert difference[inside].mean() < 2
    for erasure in composition.current.document.erasures:
        assert np.median(erasure.box.crop(difference)) == 0

    undone = client.post(f"{url}/undo", {"revision": state["revision"]}, "application/json").json()
    assert Document.model_validate(undone["document"]) == Document.model_validate(documents[-2])
    redone = client.post(f"{url}/redo", {"revision": undone["revision"]}, "application/json").json()
    edit = {"revision": redone["revision"], "edits": [{"op": "flip", "person": redone["people"][0]["id"]}]}
    assert client.post(f"{url}/edits", edit, "application/json").status_code == 200


def test_a_pool_archive_is_imported_and_is_cast_from_in_memory(backup, send, admin_client, own_media):
    (volunteer,) = (fields for fields in EXPECTED["segments"] if fields["author"] == "A volunteer")
    send({"pool.zip": (RELEASE / "pool.zip").read_bytes()}, by=admin_client, common=True)
    imported = Segment.objects.get(key=volunteer["key"])
    assert (imported.status, imported.licence, imported.author) == ("approved", "CC BY 4.0", "A volunteer")

    pool = archive_pool(RELEASE / "pool.zip")
    licences = frozenset(fields["licence"] for fields in EXPECTED["segments"])
    anyone = Query(DINO.name, np.ones(DINO.length), "cosine", (0.4, 1), "height", licences, limit=9, min_iou=0)
    found = {candidate.segment: candidate for candidate in pool.search(anyone)}
    assert set(found) == {"figure-0", "figure-3", volunteer["key"]}
    assert found["figure-0"].credit.author == "A curator's credit"
    with ZipFile(backup) as zipped, default_storage.open(imported.cutouts["soft"]) as file:
        original = Image.open(zipped.open(f"media/{volunteer['cutouts']['soft']}"))
        assert np.array_equal(pool.cutout(found[volunteer["key"]].cutouts["soft"]), original)
        assert np.array_equal(Image.open(file), original)
