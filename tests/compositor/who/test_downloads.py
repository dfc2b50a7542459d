import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compositor.who import downloads


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        time.sleep(self.server.delay)
        self.send_response(503)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.server.over.wait(30)  # The promised body never comes.

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.asked = []
        server.over = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def test_a_host_that_refuses_slowly_is_given_up(host, tmp_path, monkeypatch):
    host.delay = 0.05
    monkeypatch.setattr(downloads, "MAX_WASTED", 4 * host.delay)
    url = f"http://127.0.0.1:{host.server_port}"
    fetcher = downloads.Downloads(None, tmp_path, url)
    paths = dict.fromkeys(f"val2017/{number}.jpg" for number in range(200))
    assert fetcher.fetch(paths) == {}
    assert len(host.asked) <= 2 * downloads.PARALLEL
    assert fetcher.problems == dict.fromkeys(paths, f"{url} answered 503")
