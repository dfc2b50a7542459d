"""Postgres's advisory locks, held until the transaction ends, and lock files in the home."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.db import connection

PURGE = "purge"
"""Shared by whoever saves a picture or a segment, and taken alone by a purge."""


def lock(name: str, shared: bool = False) -> None:
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(name.encode())])


def lock_file(name: str) -> IO[str]:
    return (settings.PASSERBY_HOME / f"{name}.lock").open("a")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    with lock_file(name) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
