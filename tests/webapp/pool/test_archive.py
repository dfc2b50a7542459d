import io
import json
import random
from contextlib import suppress
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.db import transaction

from compositor.core.photo import PhotoError
from compositor.who.archive import unpack
from tests.drawings import dressed, zipped
from tests.fuzzing import damaged, mutated
from webapp.pool import archive, intake
from webapp.pool.files import read_cutout
from webapp.pool.models import Segment, Source, Tombstone
from webapp.pool.purge import purge


def snapshot():
    fields = ("key", "status", "credit", "corners", "width", "height", "source_side", "tags", "quality", "flags")
    return {
        s.key: [
            *(getattr(s, name) for name in (*fields, "fingerprint", "photo_sha256", "region", "tags_version")),
            {kind: read_cutout(name).tobytes() for kind, name in s.cutouts.items()},
            s.photo and default_storage.open(s.photo.file.name).read(),
            {row.descriptor: row.vector for row in s.embeddings.all()},
        ]
        for s in Segment.objects.all()
    }


def test_a_pool_survives_the_round_trip(admin_client, send):
    send({"a.png": dressed(1)}, by=admin_client, common=True, author="Somebody")
    Segment.objects.filter(key="figure-1").update(status="rejected")
    purge(gone := send({"b.png": dressed(2)}, by=admin_client, common=True).segments.get(), "a test")
    before, content = snapshot(), admin_client.get("/pool/archive.zip").getvalue()
    for model in (Segment, Source, Tombstone):
        model.objects.all().delete()
    send({"pool.zip": content}, by=admin_client, common=True)
    after = snapshot()
    assert [key for key in before | after if after.get(key) != before.get(key)] == []
    assert Tombstone.objects.get().key == gone.key
    assert intake.progress(send({"pool.zip": content}, by=admin_client, common=True))["people"] == 0


def as_format_1(content):
    """The archive as version 0.2.0 wrote it."""
    kept = {
        "marks": ("key", "photo_sha256", "corners", "fingerprint"),
        "details": ("status", "credit", "source_side", "tags", "quality", "flags", "embeddings"),
    }
    people = {}
    for name, person in unzipped(content).items():
        parts = unzipped(person)
        record = json.loads(parts["record.json"])
        old = {part: record[part] and {field: record[part][field] for field in kept[part]} for part in kept}
        people[name] = zipped(parts | {"record.json": json.dumps({"format": 1} | old)})
    return zipped(people)


def unzipped(content):
    files = ZipFile(io.BytesIO(content))
    return {name: files.read(name) for name in files.namelist()}


@pytest.mark.parametrize("rewrite", [bytes, as_format_1])
def test_a_new_site_takes_over_the_curation_of_starter_people(
    own_media, admin_client, send, curate, brush_top, rewrite
):
    with transaction.atomic():
        curate("changes", keys=["figure-0"], status="rejected")
        curate("changes", keys=["figure-1"], author="Somebody", licence="CC BY 4.0", tags={"light": "sun"})
        brush_top(Segment.objects.get(key="figure-2"), 0.2)
        curate("changes", keys=["figure-2"], tags={"foot": [0.3, 0.9]})
        curate("figure-3/purge")
        curate("changes", keys=["figure-4"], tags={"clothing": "winter", "light": "sun"})
        expected = snapshot()
        content = rewrite(admin_client.get("/pool/archive.zip").getvalue())
        transaction.set_rollback(True)

    curate("changes", keys=["figure-4"], tags={"clothing": "formal"})
    batch = send({"pool.zip": content}, by=admin_client, common=True)
    after = snapshot()
    assert [key for key in expected | after if after.get(key) != expected.get(key)] == ["figure-4"]
    both = Segment.objects.get(key="figure-4")
    assert (both.tags["clothing"], both.tags["light"]) == ("formal", "sun")
    report = " ".join(row["reason"] for row in intake.skipped(batch))
    assert "Taken from the archive: light. Different in the archive, and kept as it is here: clothing." in report
    assert Tombstone.objects.get().key == "figure-3"
    assert set(Segment.objects.get(key="figure-1").curated) == {"author", "licence", "light"}


def test_the_curation_of_a_silhouette_is_carried_without_its_pixels(admin_client, send, curate):
    with transaction.atomic():
        Segment.objects.update(silhouette=True)
        curate("changes", keys=["figure-0"], status="rejected")
        content = admin_client.get("/pool/archive.zip").getvalue()
        transaction.set_rollback(True)
    assert len(unzipped(content)) == 1
    send({"pool.zip": content}, by=admin_client, common=True)
    assert Segment.objects.filter(key="figure-0", status="rejected", silhouette=False).exists()
    assert send({"pool.zip": content}).segments.count() == 0


def test_a_private_import_changes_nothing_in_the_common_pool(own_media, admin_client, send, curate):
    with transaction.atomic():
        curate("figure-3/purge")
        stone = unzipped(admin_client.get("/pool/archive.zip").getvalue())["purged/figure-3.person"]
        transaction.set_rollback(True)
    send({"figure-3.person": stone})
    assert (Segment.objects.filter(key="figure-3").count(), Tombstone.objects.count()) == (1, 0)


def test_a_damaged_archive_is_refused_or_read_and_never_crashes():
    chance, person = random.Random(0), archive.packed(Segment.objects.get(key="figure-0"))
    whole = zipped({"a.person": person, "b.png": dressed(1)})
    parts = {name: ZipFile(io.BytesIO(person)).read(name) for name in ZipFile(io.BytesIO(person)).namelist()}
    record, refused = json.loads(parts["record.json"]), 0
    for _ in range(200):
        for arrival in intake.arrivals("a.zip", io.BytesIO(damaged(whole, chance))):
            with suppress(PhotoError):
                intake.checked(arrival)
        for content in (damaged(person, chance), zipped(parts | {"record.json": json.dumps(mutated(record, chance))})):
            try:
                unpack(io.BytesIO(content))
            except PhotoError:
                refused += 1
    assert 200 < refused < 400


@pytest.mark.slow
def test_no_record_that_is_accepted_breaks_an_import_or_a_picture(send, upload, work, client):
    chance, person = random.Random(1), ZipFile(io.BytesIO(archive.packed(Segment.objects.get(key="figure-0"))))
    parts, files = {name: person.read(name) for name in person.namelist()}, {}
    for number in range(60):
        record = mutated(json.loads(parts["record.json"]), chance)
        files[f"{number}.person"] = zipped(parts | {"record.json": json.dumps(record)})
    progress = intake.progress(send({"a.zip": zipped(files)}))
    assert (progress["status"], progress["people"] > 3) == ("done", True)
    page = upload(mine=True, people=20)["Location"]
    work()
    assert client.get(page.replace("/c/", "/api/compositions/")).json()["status"] == "done"
