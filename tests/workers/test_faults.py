"""Jobs through a site whose parts keep dying. PASSERBY_FAULT_JOBS=100 gives the full run."""

import io
import os
import signal
import time
from contextlib import suppress

import httpx
import psutil
import psycopg
import pytest
import redis
from PIL import Image

from tests.drawings import dressed, zipped
from tests.running import passerby, processes_in, up
from webapp.home import socket_folder
from workers.services.processes import wait_for

JOBS = int(os.environ.get("PASSERBY_FAULT_JOBS", 12))


@pytest.mark.slow
def test_every_accepted_job_ends_once(manifest, lawn, tmp_path):
    home, token = tmp_path / "home", passerby("token", "caller", PASSERBY_HOME=str(tmp_path / "home")).stdout.strip()
    sockets = socket_folder(home)

    def sql(query):
        with psycopg.connect(host=str(sockets), user="passerby", dbname="postgres") as connection:
            return connection.execute(query).fetchall()

    def signal_to(word, how):
        found = [process for process in processes_in(home) if word in " ".join(process.cmdline())]
        assert found
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(how)

    def until_answered(method, path, **options):
        for _ in range(600):
            with suppress(httpx.TransportError):
                if (answer := api.request(method, path, **options)).status_code < 500:
                    return answer.raise_for_status()
            time.sleep(0.2)
        raise AssertionError(f"{path} never answered.")

    def kill_worker_in_a_job():
        assert wait_for(
            lambda: sql("SELECT 1 FROM jobs_job WHERE status = 'running' AND heartbeat > now() - interval '0.1 s'"),
            90,
        )
        signal_to("--queues=network", signal.SIGKILL)

    def lose_redis():
        redis.Redis.from_url(f"unix://{sockets}/redis.sock").flushall()
        signal_to("redis-server", signal.SIGKILL)

    faults = [
        kill_worker_in_a_job,
        lose_redis,
        lambda: signal_to("postgres -D", signal.SIGQUIT),
        lambda: signal_to("gunicorn", signal.SIGKILL),
    ]
    with up(tmp_path / "up.log", PASSERBY_HOME=str(home)) as (_, url):
        api = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=200, trust_env=False)
        people = zipped({f"{n}.png": dressed(n) for n in range(4)})
        batch, accepted, rounds = (
            until_answered("POST", "/api/imports", files={"files": ("a.zip", people)}).json(),
            [],
            max(JOBS // 50, 1),
        )
        for number in range(JOBS):
            photo = {"files": {"photo": lawn.read_bytes()}, "data": {"people": 2, "seed": number}}
            accepted.append(f"/api/compositions/{until_answered('POST', '/api/compositions', **photo).json()['id']}")
            if number % (every := JOBS // (4 * rounds)) == 1 and number < 4 * rounds * every:
                faults[number // every % 4]()

        for path in [*accepted, f"/api/imports/{batch['id']}"]:
            assert wait_for(
                lambda path=path: until_answered("GET", path).json()["status"] not in {"queued", "running"}, 150
            )
        for state in (until_answered("GET", path).json() for path in accepted):
            assert state["status"] == "done", state["error"]
            for picture in (state["preview"], state["image"]):
                Image.open(io.BytesIO(until_answered("GET", picture).content)).load()
        assert sql("SELECT DISTINCT count(*) FROM compositions_revision GROUP BY composition_id") == [(1,)]
        assert sql("SELECT max(attempts) > 1 FROM jobs_job") == [(True,)] or JOBS < 50
        assert until_answered("GET", "/api/segments").json()["count"] == 4
        assert api.get("/healthz").status_code == 200
    assert processes_in(home) == []
