import io
import json
from datetime import timedelta

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from PIL import Image, ImageOps

from compositor.core.credits import CheckedCredit
from tests.drawings import dressed, figure, saved, zipped
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import coco_sets, intake
from webapp.pool.files import read_cutout
from webapp.pool.models import Import
from webapp.pool.tasks import embedding, importing
from workers import runner


def reasons(batch):
    return {row["file"]: row["reason"] for row in intake.skipped(batch)}


def test_a_zip_is_imported_with_a_reason_for_each_file_left_out(send, lawn, client):
    smaller = saved(ImageOps.mirror(Image.open(io.BytesIO(dressed(1))).resize((100, 200))), "PNG")
    files = {"a/ONE.PNG": dressed(1), "../two.png": dressed(2), "again.png": smaller, "tiny.png": dressed(3, (30, 80))}
    files |= {
        "<b>notes.txt": b"text",
        "__MACOSX/._one.png": b"x",
        "lawn.jpg": lawn.read_bytes(),
        "cut.png": dressed(4)[:900],
    }
    batch = send({"People.ZIP": zipped(files)}, licence="CC BY 4.0", author="A & B", source="https://example.org/set")
    assert intake.progress(batch) | {"id": 0} == {
        "id": 0,
        "title": "People.ZIP",
        "status": "done",
        "files": 8,
        "finished": 8,
        "people": 2,
    }
    expected = ["here already", "under 110", "not a JPEG", "hidden", "Nobody", "truncated"]
    assert [word in reason for word, reason in zip(expected, reasons(batch).values(), strict=True)] == [True] * 6
    assert "&lt;b&gt;notes" in client.get(batch.get_absolute_url()).text
    person = batch.segments.first()
    assert (person.status, person.height, person.tags["estimated"], person.embeddings.count()) == (
        "approved",
        240,
        True,
        4,
    )
    assert str(person.credit).startswith("A & B, https://example.org/set (CC BY 4.0")
    assert intake.progress(send({"again.zip": zipped(files)}))["people"] == 0


@pytest.mark.parametrize(
    ("fields", "message"), [({"source": "javascript:alert(1)"}, "valid URL"), ({"licence": "NoDerivs"}, "valid choice")]
)
def test_a_bad_credit_refuses_the_import(client, fields, message):
    response = client.post("/people/add", {"files": SimpleUploadedFile("a.zip", zipped({})), **fields})
    assert (response.status_code, message in response.text, Import.objects.count()) == (400, True, 0)


def test_a_bad_zip_is_left_out_and_the_other_files_go_on(send, monkeypatch):
    monkeypatch.setattr(intake, "MAX_ENTRIES", 2)
    monkeypatch.setattr(intake, "MAX_UNPACKED", 500_000)
    bad = {
        "many.zip": (zipped(dict.fromkeys("abc", b"")), "more than 2 files"),
        "huge.zip": (zipped({"a": bytes(10**6)}), "unpacks to more"),
        "cut.zip": (zipped({"a": b""})[:-9], "damaged"),
    }
    batch = send({name: content for name, (content, _) in bad.items()} | {"good.zip": zipped({"a.png": dressed(1)})})
    assert batch.segments.count() == 1
    assert [message in reasons(batch)[name] for name, (_, message) in bad.items()] == [True] * 3


@pytest.mark.slow
def test_an_owners_person_can_be_cast_before_the_papers_embeddings_are_made(send, work, walker, remembering_networks):
    batch = send({"walker.jpg": walker[0].read_bytes()}, wait=False)
    while intake.progress(batch)["status"] == "running":
        runner.run(queue.claim(Job.Queue.NETWORK), remembering_networks)
    person = batch.segments.latest("id")
    made = person.embeddings.values_list("descriptor", flat=True)
    assert set(made.all()) == embedding.for_default_method()
    # In the import's own lane, which `pool import` works off.
    assert Job.objects.filter(lane=batch.lane, arguments={"segment": person.pk}).exists()
    work()
    assert set(made.all()) == embedding.current()


def test_a_cut_out_loses_its_white_fringe(send):
    alpha = cv2.GaussianBlur(np.pad(figure(90, 240)[..., 3], 10), (0, 0), 1)
    on_white = 255 - np.rint(alpha / 255 * 205).astype(np.uint8)
    person = send({"a.png": saved(np.dstack([on_white] * 3 + [alpha]), "PNG")}).segments.get()
    rgba = read_cutout(person.cutouts["soft"])
    assert np.abs(rgba[rgba[..., 3] > 60, :3].astype(int) - 50).max() < 20


def test_common_can_be_turned_off_in_words(admin_client):
    admin_client.post("/api/imports", {"files": SimpleUploadedFile("a.txt", b"text"), "common": "0"})
    assert Import.objects.get().owner is not None


@pytest.mark.slow
def test_an_import_is_cancelled_and_resumed(send, client, work, networks):
    batch = send({f"{n}.png": dressed(n) for n in range(3)}, wait=False)
    runner.run(queue.claim("network"), networks)
    assert client.post(f"/api/imports/{batch.id}/cancel").json()["status"] == "cancelled"
    work()
    assert batch.segments.count() == 1
    client.post(batch.get_absolute_url(), {"action": "resume"})
    work()
    assert (client.get(f"/api/imports/{batch.id}").json()["people"], reasons(batch)) == (3, {})


def test_an_import_that_is_killed_midway_loses_and_doubles_nobody(send, work, networks, monkeypatch):
    def die(*_):
        raise SystemExit

    batch = send({f"{n}.png": dressed(n) for n in range(3)}, wait=False)
    runner.run(queue.claim("network"), networks)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(importing.embedding, "store", die)
        runner.run(queue.claim("network"), networks)
    assert batch.segments.count() == 1
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    queue.recover("network")
    work()
    assert [person.embeddings.count() for person in batch.segments.all()] == [4] * 3
    assert (intake.progress(batch)["status"], reasons(batch)) == ("done", {})


def test_a_coco_set_passes_the_filters(write_coco):
    clear, licences = (1, 40, 100, 50, 120), {1: "by-nd", 2: "by", 3: "by", 4: "by-nc", 5: "by", 6: "by"}
    photos = [[clear], [(1, 5, 100, 50, 120)], [clear], [clear], [clear], [(1, 200, 30, 60, 180)]]
    urls = {id: f"http://creativecommons.org/licenses/{name}/2.0/" for id, name in licences.items()}
    root = write_coco("train2017", photos, licences=urls)
    (root / "annotations/captions_train2017.json").write_text(
        '{"annotations": [{"image_id": 3, "caption": "A Child."}]}'
    )
    arrived = coco_sets.from_folder(root / "annotations/instances_train2017.json", root / "train2017", CheckedCredit())
    assert [any(word in a.refusal for word in ("NoDerivs", "edge", "child")) for a in arrived] == [True] * 3 + [
        False
    ] * 3


@pytest.mark.slow
def test_a_coco_set_with_names_for_ids_and_windows_paths_is_imported(write_coco, work):
    root = write_coco("mine", [[(1, 40, 100, 50, 120)]])
    file = root / "labels.json"
    labels = json.loads((root / "annotations/instances_mine.json").read_bytes())
    labels["images"][0] |= {"id": "first", "file_name": "mine\\1.jpg", "coco_url": ""}
    labels["annotations"][0]["image_id"] = "first"
    file.write_text(json.dumps(labels))
    batch = intake.start("labels", coco_sets.from_folder(file, root, CheckedCredit()), CheckedCredit(), None, "a test")
    work()
    assert (batch.segments.count(), reasons(batch)) == (1, {})
