"""Photos from a source that publishes one large zip, with a stand-in for its host."""

import io
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import numpy as np
import pytest

from compositor.core.geometry import Box, resize
from compositor.core.licences import Licence
from compositor.people.regions import perceptual_hash
from compositor.who.downloads import Downloads
from compositor.who.manifest import Entry
from compositor.who.sources import FASHIONPEDIA
from compositor.who.starter import StarterPhotos
from tests.drawings import saved, tags


def picture(seed):
    return resize(np.random.default_rng(seed).integers(0, 255, (24, 24, 3), np.uint8), (200, 300))


def entry(name, pixels):
    return Entry(
        key=name,
        collection="fashionpedia",
        photo_id=1,
        url=f"{FASHIONPEDIA.host}/{FASHIONPEDIA.archive}#test/{name}.jpg",
        sha256="0" * 64,
        photo_hash=perceptual_hash(pixels),
        photo_size=(200, 300),
        licence=Licence.UNSPLASH,
        source="https://example.org",
        box=Box(10, 10, 100, 200),
        tags=tags(),
    )


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(200, self.server.content)

    def do_GET(self):
        if not self.server.serves_ranges:
            return self.answer(200, self.server.content)
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = self.server.content[first : last + 1]
        self.server.sent += len(part)
        self.answer(206, part)
        self.wfile.write(part)

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    content = io.BytesIO()
    with ZipFile(content, "w") as zipped:
        zipped.writestr("test/a.jpg", saved(picture(0), quality=70))
        zipped.writestr("test/unwanted.jpg", bytes(8_000_000))
        zipped.writestr("test/other.jpg", saved(picture(1), quality=70))
        zipped.writestr("test/larger.jpg", saved(resize(picture(0), (400, 600)), quality=70))
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.content = content.getvalue()
        server.sent = 0
        server.serves_ranges = True
        monkeypatch.setenv("PASSERBY_FASHIONPEDIA_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def photos(host, tmp_path):
    (tmp_path / "coco").mkdir()
    return lambda: StarterPhotos(Downloads(tmp_path / "coco", tmp_path / "got", f"http://127.0.0.1:{host.server_port}"))


def test_one_member_is_read_without_the_rest_and_known_by_its_looks(host, photos):
    assert list(photos().fetch([entry("a", picture(0))])) == ["test/a.jpg"]
    assert 0 < host.sent < 1_000_000
    host.sent = 0
    assert list(photos().fetch([entry("a", picture(0))])) == ["test/a.jpg"]
    assert host.sent == 0


@pytest.mark.parametrize(
    ("name", "reason"), [("other", "not the expected photo"), ("larger", "not the expected"), ("gone", "does not hold")]
)
def test_another_photo_another_size_or_none_is_reported(photos, name, reason):
    found = photos()
    assert found.fetch([entry(name, picture(0))]) == {}
    assert reason in found.problems[0]


def test_a_host_without_ranges_is_not_read_whole(host, photos):
    host.serves_ranges = False
    found = photos()
    assert found.fetch([entry("a", picture(0))]) == {}
    assert "does not serve ranges" in found.problems[0]


def test_a_folder_beside_coco_is_used_first(host, photos, tmp_path):
    file = tmp_path / "fashionpedia/photos/a.jpg"
    file.parent.mkdir(parents=True)
    file.write_bytes(saved(picture(0), quality=90))
    assert photos().fetch([entry("a", picture(0))]) == {"test/a.jpg": file}
    assert host.sent == 0
