import io
import json
import random
from contextlib import suppress
from zipfile import ZipFile

from django.core.files.storage import default_storage

from compositor.core.photo import PhotoError
from compositor.who.archive import unpack
from tests.drawings import dressed, zipped
from tests.fuzzing import damaged, mutated
from webapp.errors import RefusalError
from webapp.pool import archive, intake
from webapp.pool.files import read_cutout
from webapp.pool.models import Segment, Source, Tombstone
from webapp.pool.purge import purge


def snapshot():
    fields = ("key", "status", "credit", "corners", "width", "height", "source_side", "tags", "quality", "flags")
    return {
        s.key: [
            *(getattr(s, name) for name in (*fields, "fingerprint", "photo_sha256")),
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


def test_a_damaged_archive_is_refused_or_read_and_never_crashes():
    chance, person = random.Random(0), archive.packed(Segment.objects.get(key="figure-0"))
    whole = zipped({"a.person": person, "b.png": dressed(1)})
    parts = {name: ZipFile(io.BytesIO(person)).read(name) for name in ZipFile(io.BytesIO(person)).namelist()}
    record, refused = json.loads(parts["record.json"]), 0
    for _ in range(200):
        with suppress(RefusalError):
            for arrival in intake.arrivals("a.zip", io.BytesIO(damaged(whole, chance))):
                with suppress(PhotoError):
                    intake.checked(arrival)
        for content in (damaged(person, chance), zipped(parts | {"record.json": json.dumps(mutated(record, chance))})):
            try:
                unpack(io.BytesIO(content))
            except PhotoError:
                refused += 1
    assert 200 < refused < 400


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
