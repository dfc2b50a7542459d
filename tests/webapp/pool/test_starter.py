"""Loading the pool from a stand-in for COCO's host."""

import json
import queue
import shutil
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compositor.compose import SILHOUETTE_NOTE, compose
from compositor.core.document import Brief
from tests.drawings import POOL_SIZE
from tests.staging import scene
from webapp.pool import starter
from webapp.pool.database import DatabasePool
from webapp.pool.models import Segment
from webapp.pool.starter import arriving, load_starter_pool


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests[self.path] += 1
        faults = self.server.faults.get(self.path, [])
        fault = faults.pop() if faults else None
        content = (self.server.folder / self.path[1:]).read_bytes()
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut": content[:100], "wrong": content[::-1]}.get(fault, content))

    def log_message(self, *_):
        pass


@pytest.fixture
def host(db, settings, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.folder, server.requests, server.faults = settings.COCO_DIR, Counter(), {}
        settings.COCO_DIR, settings.PASSERBY_HOME = None, tmp_path
        settings.COCO_URL = f"http://127.0.0.1:{server.server_port}"
        Segment.objects.all().delete()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def silhouettes():
    return set(Segment.objects.filter(silhouette=True).values_list("key", flat=True))


def test_passing_faults_are_retried_and_lasting_ones_resumed_later(host, capsys):
    faults = [[500, "cut"], ["wrong"], [404] * 3, ["wrong"] * 3]
    host.faults = {f"/val2017/{number}.jpg": fault for number, fault in enumerate(faults)}
    load_starter_pool()
    assert Segment.objects.count() == POOL_SIZE
    assert silhouettes() == {"figure-2", "figure-3"}
    assert f"2 of {POOL_SIZE} people have no photo" in capsys.readouterr().err

    host.requests.clear()
    load_starter_pool()
    assert host.requests == {"/val2017/2.jpg": 1, "/val2017/3.jpg": 1}
    assert silhouettes() == set()


def test_finished_downloads_are_not_fetched_again(host):
    load_starter_pool()
    Segment.objects.all().delete()
    load_starter_pool()
    assert sum(host.requests.values()) == POOL_SIZE == Segment.objects.filter(silhouette=False).count()


def test_without_any_source_people_are_silhouettes_and_the_site_says_why(host, settings, client):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.COCO_URL = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        load_starter_pool()
    assert len(silhouettes()) == POOL_SIZE
    document = compose(scene(), Brief(people=2), DatabasePool())
    assert (len(document.people), document.notes) == (2, [SILHOUETTE_NOTE])
    assert "PASSERBY_COCO_DIR" in client.get("/").text


def test_the_first_people_can_be_cast_before_the_rest_are_fetched(host, monkeypatch):
    monkeypatch.setattr(starter, "_AT_A_TIME", 3)
    load_starter_pool(4)
    assert sum(host.requests.values()) == Segment.objects.count() == 4
    assert compose(scene(), Brief(people=1), DatabasePool()).people
    load_starter_pool()
    assert sum(host.requests.values()) == POOL_SIZE == Segment.objects.filter(silhouette=False).count()


def test_a_load_that_is_stopped_leaves_no_silhouettes_and_is_resumed(host, monkeypatch):
    stop = threading.Event()
    store = starter._store
    monkeypatch.setattr(starter, "_store", lambda *arguments: (store(*arguments), stop.set()))
    load_starter_pool(stop=stop)
    assert (Segment.objects.get().embeddings.count(), silhouettes()) == (4, set())
    load_starter_pool()
    assert Segment.objects.count() == POOL_SIZE


def test_leaving_the_block_stops_the_thread_that_loads(monkeypatch):
    stopped = []
    monkeypatch.setattr(starter, "load_starter_pool", lambda stop: stopped.append(stop.wait(30)))
    with arriving(then=lambda: stopped.append("whole")):
        assert not stopped
    assert stopped == [True]


def test_what_waits_for_the_whole_pool_runs_after_it(monkeypatch):
    steps = queue.SimpleQueue()
    monkeypatch.setattr(starter, "load_starter_pool", lambda **_: steps.put("loaded"))
    with arriving(then=lambda: steps.put("then")):
        assert [steps.get(timeout=30), steps.get(timeout=30)] == ["loaded", "then"]


def test_a_release_rejects_those_it_withdraws_unless_a_curator_worked_on_them(curate, settings, tmp_path):
    curate("changes", keys=["figure-1"], tags={"light": "sun"})
    settings.STARTER_DIR = shutil.copytree(settings.STARTER_DIR, tmp_path / "next")
    (settings.STARTER_DIR / "withdrawn.json").write_text(json.dumps(["figure-0", "figure-1"]))
    load_starter_pool()
    assert [segment.key for segment in Segment.objects.filter(status="rejected")] == ["figure-0"]

    curate("changes", keys=["figure-0"], status="approved")
    load_starter_pool()
    assert not Segment.objects.filter(status="rejected").exists()
