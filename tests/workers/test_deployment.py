"""One site from several homes, with a real S3 server between them; and its backup."""

import asyncio
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import quote

import boto3
import httpx
import psycopg
import pytest
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from rattler import VirtualPackage, install, solve

from tests.running import passerby, up
from workers.benchmarks.common import edited, finished, submit
from workers.services.processes import wait_for


async def install_seaweedfs(prefix):
    records = await solve(["conda-forge"], ["seaweedfs"], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


@pytest.fixture
def s3(tmp_path):
    """The environment that reaches SeaweedFS on loopback."""
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, install_seaweedfs(tmp_path / "weed")).result()
    with ExitStack() as stack:
        names = [f"{part}.{port}" for part in ("master", "volume", "filer", "s3") for port in ("port", "port.grpc")]
        ports = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_EC2_METADATA_DISABLED": "true"}
    url = f"http://127.0.0.1:{ports['s3.port']}"
    options = ["-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}", "-master.volumeSizeLimitMB=64"]
    options += ["-master.telemetry=false", "-s3.port.iceberg=0"]
    command = [tmp_path / "weed/bin/weed", "server", *options, *(f"-{name}={port}" for name, port in ports.items())]
    server = subprocess.Popen(command, cwd=tmp_path, env=keys, stderr=(tmp_path / "weed.log").open("w"))
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=url, aws_access_key_id="test", aws_secret_access_key="test-secret"
    )

    def has_bucket():
        with suppress(BotoCoreError, ClientError):
            return client.create_bucket(Bucket="media")

    try:
        assert wait_for(has_bucket, 90), (tmp_path / "weed.log").read_text()
        yield keys | {"AWS_ENDPOINT_URL": url, "PASSERBY_S3_BUCKET": "media", "no_proxy": "127.0.0.1"}
    finally:
        server.kill()


@pytest.mark.slow
def test_separate_homes_serve_one_site_and_its_backup_gives_the_same_pictures(s3, servers, lawn, tmp_path):
    with psycopg.connect(host=str(settings.SOCKETS), user="passerby", dbname="postgres", autocommit=True) as connection:
        connection.execute("CREATE DATABASE deployed")
    shared = s3 | {
        "DATABASE_URL": f"postgres://passerby@{quote(str(settings.SOCKETS), safe='')}/deployed",
        "REDIS_URL": f"redis+socket://{settings.SOCKETS}/redis.sock?virtual_host=2",
    }
    web, first, second, empty = (str(tmp_path / name) for name in ("web", "first", "second", "empty"))
    headers = {"Authorization": f"Bearer {passerby('token', 'caller', **shared, PASSERBY_HOME=web).stdout.strip()}"}
    with (
        up(tmp_path / "web.log", "--only", "web", **shared, PASSERBY_HOME=web) as (_, url),
        up(tmp_path / "first.log", "--only", "network", **shared, PASSERBY_HOME=first),
        up(tmp_path / "second.log", "--only", "light", "export", **shared, PASSERBY_HOME=second),
        httpx.Client(base_url=url, headers=headers, timeout=100, trust_env=False) as client,
    ):
        assert client.get("/healthz").status_code == 200
        state = edited(client, finished(client, path := submit(client, lawn.read_bytes())), op="flip", person=1)
        preview = client.get(state["preview"]).content
        result = passerby("backup", tmp_path / "site.zip", **shared, PASSERBY_HOME=web)
        assert result.returncode == 0, result.stderr
        picture = client.get(f"{path}/export.png").raise_for_status().content
    assert not list(tmp_path.glob("*/media"))

    assert "not a whole Passerby backup" in passerby("restore", lawn, PASSERBY_HOME=empty).stderr
    result = passerby("restore", tmp_path / "site.zip", PASSERBY_HOME=empty)
    assert result.returncode == 0, result.stderr
    with up(tmp_path / "empty.log", "--only", "web", "export", PASSERBY_HOME=empty) as (_, url):
        assert httpx.get(url + state["preview"], headers=headers, trust_env=False).content == preview
        assert httpx.get(f"{url}{path}/export.png", headers=headers, trust_env=False, timeout=100).content == picture
        assert "has a database already" in passerby("restore", tmp_path / "site.zip", PASSERBY_HOME=empty).stderr
