"""Lets commands share the servers: the first one in starts them, and the last one out stops them.

Each command holds a shared lock for as long as it runs. The kernel drops it however the command ends.
"""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from webapp.locks import exclusively, lock_file
from workers.services import servers, site


@contextmanager
def services(migrate: bool = True) -> Iterator[None]:
    """Postgres, migrated, and Redis, for the length of the block."""
    with lock_file("users") as users:
        try:
            with exclusively("control"):
                fcntl.flock(users, fcntl.LOCK_SH)
                servers.claim_socket_folder()
                if not settings.DATABASE_URL:
                    servers.start_postgres()
                if not settings.REDIS_URL:
                    servers.start_redis()
                if migrate:
                    _migrate()
            yield
        finally:
            connections.close_all()
            with exclusively("control"):
                fcntl.flock(users, fcntl.LOCK_UN)
                if is_only_holder(users):
                    site.stop()
                    servers.stop_redis()
                    servers.stop_postgres()
                    fcntl.flock(users, fcntl.LOCK_UN)
                    if not settings.SOCKETS.is_relative_to(settings.PASSERBY_HOME):
                        with suppress(OSError):
                            settings.SOCKETS.rmdir()


def revive() -> None:
    """Start again whichever of the private servers has stopped."""
    with exclusively("control"):
        try:
            servers.revive()
        except (CommandError, OSError) as error:
            print(error, file=sys.stderr)


def is_only_holder(lock: IO[str]) -> bool:
    """Take the lock if nobody else has it."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _migrate() -> None:
    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        raise CommandError(f"Cannot reach Postgres: {error}") from error
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        print("Migrating the database…", file=sys.stderr)
        # Machines that start together take turns. Closing the connection lets go.
        connection.cursor().execute("SELECT pg_advisory_lock(0)")
        call_command("migrate", verbosity=0)
        connection.close()
