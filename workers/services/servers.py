"""The private Postgres and Redis, which listen on Unix sockets in a folder that only their owner can enter."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg
import redis
from django.conf import settings
from django.core.management import CommandError

from workers.services import processes
from workers.services.programs import program

_STARTUP = 120
_POSTGRES = ("listen_addresses=", "max_connections=200", "shared_buffers=512MB", "random_page_cost=1.5")


def claim_socket_folder() -> None:
    settings.SOCKETS.mkdir(mode=0o700, exist_ok=True)
    status = settings.SOCKETS.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise CommandError(f"{settings.SOCKETS} must belong to you and be closed to others. Remove it, and try again.")


def start_postgres() -> None:
    data = settings.PASSERBY_HOME / "postgres"
    if _postgres_answers():
        return
    stop_postgres()
    if not (data / "PG_VERSION").exists():
        _create_database(data)
    # Nothing runs in `data` now, so these can only name dead processes, whose ids may have been reused.
    for stale in (data / "postmaster.pid", settings.SOCKETS / ".s.PGSQL.5432.lock"):
        stale.unlink(missing_ok=True)
    options = ["-D", data, "-k", settings.SOCKETS, "-p", "5432", *(word for one in _POSTGRES for word in ("-c", one))]
    _serve("postgres", [*_unprivileged(), program("postgres"), *options], _postgres_answers)


def stop_postgres() -> None:
    processes.stop(processes.find(settings.PASSERBY_HOME / "postgres", "postgres"), signal.SIGINT, patience=60)


def start_redis() -> None:
    if _redis_answers():
        return
    stop_redis()
    options = ["--port", "0", "--unixsocket", settings.SOCKETS / "redis.sock", "--unixsocketperm", "700", "--save", ""]
    _serve("redis", [program("redis-server"), *options], _redis_answers)


def stop_redis() -> None:
    processes.stop(processes.find(settings.PASSERBY_HOME / "redis", "redis-server"))


def revive() -> None:
    """One that does not answer but still runs is starting or stopping, and is left to it."""
    if not (
        settings.DATABASE_URL or _postgres_answers() or processes.find(settings.PASSERBY_HOME / "postgres", "postgres")
    ):
        start_postgres()
    if not settings.REDIS_URL:
        start_redis()


def _serve(name: str, command: list[Any], answers: Callable[[], bool]) -> None:
    log = settings.PASSERBY_HOME / f"{name}.log"
    with log.open("wb") as output:
        server = processes.start(settings.PASSERBY_HOME / name, command, stdout=output, stderr=output)
    processes.wait_for(lambda: answers() or server.poll() is not None, _STARTUP)
    if not answers():
        raise CommandError(f"{name} did not start:\n{log.read_text(errors='replace')[-2000:]}")


def _create_database(data: Path) -> None:
    """Made under another name first, so that an interrupted run leaves nothing that looks like a database."""
    draft = data.with_name("postgres-draft")
    shutil.rmtree(draft, ignore_errors=True)
    options = ["-D", str(draft), "-U", "passerby", "--auth=trust", "--encoding=UTF8", "--no-locale"]
    result = subprocess.run([*_unprivileged(), program("initdb"), *options], capture_output=True, text=True)
    if result.returncode:
        raise CommandError(f"Cannot create the database:\n{result.stderr}")
    draft.replace(data)


def _unprivileged() -> list[str]:
    """Postgres refuses to run as root. Run it as `nobody`, keeping the one capability that lets it into our home."""
    if os.getuid() != 0:
        return []
    nobody = pwd.getpwnam("nobody")
    identity = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups", "--no-new-privs"]
    access = ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return ["setpriv", *identity, *access]


def _postgres_answers() -> bool:
    try:
        psycopg.connect(host=str(settings.SOCKETS), port=5432, user="passerby", dbname="postgres").close()
    except psycopg.OperationalError:
        return False
    return True


def _redis_answers() -> bool:
    try:
        with redis.Redis.from_url(f"unix://{settings.SOCKETS}/redis.sock") as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
