import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest

from compositor.networks import bundle, catalogue
from compositor.networks.catalogue import Backbone, DownloadError

ABSENT = Backbone("example/network", "0" * 40, 1)


class DroppingHub(BaseHTTPRequestHandler):
    """Announces a file, and closes the connection before sending it."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", ABSENT.revision)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", "1000")
        self.end_headers()

    do_GET = do_HEAD


def test_a_dropped_download_is_a_download_error(monkeypatch, tmp_path):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    # The stand-in answers at once, whatever timeout the environment sets for the real hub.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10)
    with HTTPServer(("127.0.0.1", 0), DroppingHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        local = {"endpoint": f"http://127.0.0.1:{hub.server_port}", "cache_dir": tmp_path, "token": False}
        monkeypatch.setattr(catalogue, "hf_hub_download", partial(catalogue.hf_hub_download, **local))
        try:
            with pytest.raises(DownloadError, match=r"Cannot download example/network .* try again.* peer closed"):
                catalogue.fetch(ABSENT)
        finally:
            hub.shutdown()


@pytest.mark.parametrize("error", [RuntimeError("CAS service error"), OSError("No space left on device")])
def test_any_other_failure_of_the_client_is_one_too(monkeypatch, error):
    monkeypatch.setattr(catalogue, "hf_hub_download", Mock(side_effect=error))
    with pytest.raises(DownloadError, match=str(error)):
        catalogue.fetch(ABSENT)


def test_preparing_leaves_only_the_curators_network_for_a_job_to_download(monkeypatch):
    fetched = []
    monkeypatch.setattr(bundle, "fetch", fetched.append)
    bundle.prepare()
    assert set(fetched) == {value for value in vars(catalogue).values() if isinstance(value, Backbone)} - {
        catalogue.SIGLIP
    }
