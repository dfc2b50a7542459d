"""The life of `passerby up`, in a home of its own."""

import os
import signal
import sys
from contextlib import suppress
from urllib.parse import quote

import httpx
import psutil
import pytest
from django.conf import settings

from tests.running import passerby, processes_in, up
from workers.services import site
from workers.services.processes import wait_for


@pytest.mark.slow
def test_work_survives_a_kill_and_nothing_outlives_a_stop(manifest, lawn, tmp_path):
    home = tmp_path / "a home with spaces"
    environment = {"PASSERBY_HOME": str(home)}
    token = passerby("token", "caller", **environment).stdout
    assert len(token.split()) == 1
    assert processes_in(home) == []
    api = httpx.Client(headers={"Authorization": f"Bearer {token.strip()}"}, trust_env=False)

    def submit(url):
        answer = api.post(f"{url}/api/compositions", data={"people": 2}, files={"photo": lawn.read_bytes()})
        return f"/api/compositions/{answer.json()['id']}"

    def finishes(url):
        return wait_for(lambda: api.get(url).json()["status"] == "done", 90)

    with up(tmp_path / "first.log", **environment) as (process, url):
        first = submit(url)
        assert finishes(url + first)
        picture = api.get(f"{url}{first}/export.jpg", timeout=60).raise_for_status().content
        listening = [c for p in processes_in(home) for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert "already running" in passerby("up", **environment).stderr
        assert passerby("token", "other", **environment).returncode == 0
        assert api.get(f"{url}/healthz").status_code == 200

        second = submit(url)
        process.kill()
        # The workers and Redis die too; Postgres and the web server are left as orphans.
        for orphan in processes_in(home):
            # A worker's child ends with it.
            with suppress(psutil.NoSuchProcess):
                words = " ".join(orphan.cmdline()).split()
                if {"celery", "redis-server"} & {word.rpartition("/")[2] for word in words}:
                    orphan.kill()

    with up(tmp_path / "second.log", **environment) as (process, url):
        assert api.get(f"{url}{first}/export.jpg").content == picture
        assert finishes(url + second)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert processes_in(home) == []


def test_a_failed_warm_up_stops_the_start_with_its_cause(servers, tmp_path):
    """Only the network worker imports OpenVINO."""
    (tmp_path / "openvino.py").write_text("raise ImportError('this library is broken')")
    environment = {
        "PASSERBY_HOME": str(tmp_path / "home"),
        "DATABASE_URL": f"postgres://passerby@{quote(str(settings.SOCKETS), safe='')}/postgres",
        "REDIS_URL": f"redis+socket://{settings.SOCKETS}/redis.sock?virtual_host=3",
        "CUDA_VISIBLE_DEVICES": "",
        "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
    }
    result = passerby("up", "--only", "network", **environment)
    assert result.returncode == 1
    assert "The networks cannot be loaded: ImportError: this library is broken" in result.stderr
    assert "Traceback" not in result.stderr


def test_each_usable_gpu_gets_a_worker(monkeypatch):
    monkeypatch.setattr(site, "usable_gpus", lambda: (1, 2))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    assert list(site._workers("network")) == ["network worker on GPU 5", "network worker on GPU 7"]


@pytest.mark.slow
@pytest.mark.usefixtures("site")
def test_workers_yield_to_the_web_server():
    lines = {process: " ".join(process.cmdline()) for process in processes_in(settings.PASSERBY_HOME / "site")}
    web = max(process.nice() for process, line in lines.items() if "gunicorn" in line)
    for queue in ("light", "network", "export", "large"):
        assert max(process.nice() for process, line in lines.items() if f"--queues={queue}" in line) > web
