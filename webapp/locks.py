"""Postgres's advisory locks, held until the transaction ends."""

import zlib

from django.db import connection

PURGE = "purge"
"""Shared by whoever saves a picture or a segment, and taken alone by a purge."""


def lock(name: str, shared: bool = False) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_xact_lock{'_shared' * shared}(%s)", [zlib.crc32(name.encode())])
