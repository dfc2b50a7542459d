import json
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock
from zlib import crc32

import numpy as np
import pytest

from compositor.core.coco import CocoError, read_split
from compositor.core.coco_stream import posed_photos
from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.networks.bundle import Networks
from compositor.networks.catalogue import DownloadError
from compositor.people import curator
from compositor.people.appearance import appearance
from tests.drawings import zipped
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.pool import growing, intake
from webapp.pool.files import cut_of, pixels_of
from webapp.pool.models import Import, Segment
from webapp.pool.resuming import download
from webapp.pool.tasks import describing, embedding, fetching, importing
from workers import runner

ARCHIVE = f"/annotations/{growing.ARCHIVE}"
CLEAR = (1, 40, 100, 50, 120)


class Host(BaseHTTPRequestHandler):
    """Serves `files` with ranges, and hangs up after the next of `breaks` bytes. A number there is a status."""

    def do_GET(self):
        content = self.server.files.get(self.path, 404)
        if isinstance(content, int):
            return self.send_error(content)
        tag = f'"{crc32(content)}"'
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        self.server.starts.append(start)
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.wfile.write(content[start:][: self.server.breaks.pop(0) if self.server.breaks else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def host(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "fetch", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        vars(server).update(files={}, breaks=[], starts=[])
        settings.COCO_DIR = None
        settings.PASSERBY_HOME = tmp_path / "home"
        settings.PASSERBY_HOME.mkdir()
        settings.COCO_URL = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def coco(write_coco):
    """Photo 1 is NoDerivs and 2 shows a child. Each of 3 to 6 has one person who passes."""
    names = ["by-nd", "by", "by-nc", "by", "by", "by"]
    urls = {id: f"http://creativecommons.org/licenses/{name}/2.0/" for id, name in enumerate(names, 1)}
    root = write_coco("train2017", [[CLEAR, (3, 200, 100, 80, 40)]] * 6, licences=urls)
    captions = {"annotations": [{"image_id": 2, "caption": "A child."}]}
    (root / "annotations/captions_train2017.json").write_text(json.dumps(captions))
    return root


@pytest.fixture
def serving(host, coco):
    host.files |= {f"/train2017/{file.name}": file.read_bytes() for file in coco.glob("train2017/*")}
    host.files[ARCHIVE] = zipped({f"annotations/{f.name}": f.read_bytes() for f in coco.glob("annotations/*")})
    return host


def begin(people):
    return growing.start(growing.Plan.to(growing.Plan.to(1).present + people), "a test")


def fetch_all(batch):
    """Does the fetching, and cuts nobody out. Returns the names of the photos that wait."""
    while job := queue.claim(Job.Queue.LARGE):
        runner.run(job, None)
    batch.refresh_from_db()
    return list(batch.items.filter(done=False).values_list("name", flat=True))


def test_a_broken_download_goes_on_from_where_it_stopped(host, settings, tmp_path):
    host.files["/big"] = content = bytes(range(256)) * 40
    host.breaks = [3000, 2000, 0, 0, 0]
    with pytest.raises(CocoError, match="kept for the next try"):
        download(f"{settings.COCO_URL}/big", tmp_path / "got/big")
    download(f"{settings.COCO_URL}/big", tmp_path / "got/big")
    assert host.starts == [0, 3000, 5000, 5000, 5000, 5000]
    assert {file.name: file.read_bytes() for file in (tmp_path / "got").iterdir()} == {"big": content}


def test_a_file_that_changed_on_the_host_is_fetched_from_its_start(host, settings, tmp_path):
    host.files["/big"] = b"a" * 9000
    host.breaks = [3000, 0, 0, 0]
    with pytest.raises(CocoError):
        download(f"{settings.COCO_URL}/big", tmp_path / "big")
    host.files["/big"] = b"b" * 9000
    download(f"{settings.COCO_URL}/big", tmp_path / "big")
    assert (tmp_path / "big").read_bytes() == b"b" * 9000


def test_streaming_gives_what_reading_whole_does(coco):
    def described(photo):
        instances = [(i.box, i.category, i.segmentation, i.keypoints.tolist()) for i in photo.instances]
        return photo.id, photo.licence, photo.size, instances

    photos, captions = zip(*posed_photos(coco / "annotations", "train2017", coco), strict=True)
    assert list(map(described, photos)) == list(map(described, read_split(coco, "train")))
    assert captions[:3] == ("", "A child.", "")


def test_streaming_holds_less_than_the_file_in_memory(coco):
    file = coco / "annotations/instances_train2017.json"
    data = json.loads(file.read_bytes())
    data["annotations"] += [data["annotations"][1] | {"image_id": 99, "unused": "x" * 5000}] * 1000
    file.write_text(json.dumps(data))
    tracemalloc.start()
    count = sum(1 for _ in posed_photos(file.parent, "train2017", coco))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6
    assert peak < file.stat().st_size / 4


@pytest.fixture
def verdicts(monkeypatch):
    """The automatic curator gives these in turn. The slow networks are spared: the outline is the annotated one."""
    verdicts = []
    whole = Box(0, 0, 320, 240)
    monkeypatch.setattr(Networks, "sam", None)
    monkeypatch.setattr(importing, "refine", lambda _, pixels, box, rough, joints: (whole, rough - np.float32(0.5)))
    monkeypatch.setattr(importing, "described", lambda *given: describing.described(*given[:4], None, None, given[6]))
    monkeypatch.setattr(embedding, "in_scene", lambda *_: {})
    monkeypatch.setattr(embedding, "queue_segments", lambda *_: None)
    monkeypatch.setattr(importing, "evidence", lambda *_: None)
    monkeypatch.setattr(curator, "judge", lambda _: verdicts.pop(0))
    return verdicts


def test_the_curator_approves_some_and_its_concerns_last(serving, verdicts, admin_client, work, brush_top, networks):
    verdicts += [curator.Verdict(True, []), curator.Verdict(False, ["may be a child"])]
    batch = begin(2)
    work()
    approved, held = batch.segments.order_by("id")
    assert (approved.status, held.status) == ("approved", "pending")
    assert "the automatic curator changed status" in admin_client.get(approved.get_absolute_url()).text
    assert list(admin_client.get("/pool", {"flag": "may be a child"}).context["segments"]) == [held]
    assert "may be a child" in brush_top(held, 0.1)["flags"]
    held.refresh_from_db()
    cut = cut_of(held)
    again = describing.described_again(
        networks, held, cut, appearance(networks, cut.rgba), pixels_of(held.photo.file), None
    )
    assert "may be a child" in again["flags"]


def test_growth_stops_if_the_curators_network_cannot_be_had(serving, db, monkeypatch):
    monkeypatch.setattr(fetching, "fetch", Mock(side_effect=DownloadError("Cannot download it.")))
    batch = begin(1)
    assert (fetch_all(batch), intake.progress(batch)["status"]) == ([], "stopped")
    assert next(intake.skipped(batch))["reason"] == "Cannot download it."


@pytest.mark.slow
def test_the_admins_first_page_grows_the_pool(serving, admin_client, work):
    page = admin_client.get("/admin/").text
    assert all(words in page for words in ('value="Grow"', "to 4,100", "hours", "GB of disk"))
    size = growing.Plan.to(1).present + 1
    assert "Another 1 will take about 5 minutes" in admin_client.get("/pool/grow", {"to": size}).text
    report = admin_client.post("/pool/grow", {"to": size}, follow=True)
    assert "Running" in report.text
    assert "growing already" in admin_client.post("/pool/grow", {"to": size}).text
    work()
    batch = Import.objects.get()
    person = batch.segments.get()
    assert (person.key, person.licence, person.status) == ("coco-3-40-100", Licence.BY_NC, Segment.Status.PENDING)
    assert not person.tags["estimated"]
    assert intake.progress(batch)["status"] == "done"
    assert fetch_all(begin(1)) == ["4.jpg"]


def test_only_staff_grow_and_only_within_the_disk(host, client, admin_client, monkeypatch):
    assert client.post("/pool/grow", {"to": 5000}).url.startswith("/accounts/login")
    monkeypatch.setattr(growing, "RESERVE", 10**18)
    for size, words in ((5000, "make room"), (1, "people already"), ("many", "whole number")):
        response = admin_client.post("/pool/grow", {"to": size})
        assert (response.status_code, words in response.text) == (400, True)
    assert not Import.objects.exists()


def test_a_missing_photo_is_replaced_and_growth_ends_with_the_set(serving, db, monkeypatch):
    monkeypatch.setattr(fetching, "PHOTOS_AT_A_TIME", 2)
    del serving.files["/train2017/4.jpg"]
    batch = begin(10)
    assert (fetch_all(batch), batch.to_fetch) == (["3.jpg", "5.jpg", "6.jpg"], 0)
    assert [(row["file"], row["reason"][-4:]) for row in intake.skipped(batch)] == [("4.jpg", "404.")]


@pytest.mark.parametrize(
    ("path", "fault", "words"),
    [
        (ARCHIVE, 503, "answered 503"),
        (ARCHIVE, b"not a zip", "damaged"),
        (ARCHIVE, zipped({"annotations/person_keypoints_train2017.json": b'{"annotations": [{'}), "damaged"),
        ("/train2017/3.jpg", 503, "No photo could be fetched"),
    ],
    ids=["no archive", "no zip", "broken json", "no photos"],
)
def test_growth_that_a_fault_stopped_is_resumed(serving, db, path, fault, words):
    whole = serving.files[path]
    serving.files[path] = fault
    batch = begin(1)
    assert (fetch_all(batch), intake.progress(batch)["status"]) == ([], "stopped")
    assert words in next(intake.skipped(batch))["reason"]
    serving.files[path] = whole
    intake.resume(growing.unfinished())
    assert (fetch_all(batch), list(intake.skipped(batch))) == (["3.jpg"], [])


def test_cancelled_growth_fetches_nothing(serving, db):
    intake.cancel(batch := begin(2))
    assert (fetch_all(batch), intake.progress(batch)["status"], growing.unfinished()) == ([], "cancelled", None)
