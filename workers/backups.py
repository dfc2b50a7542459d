"""A whole site as one ZIP: `database.dump` from pg_dump, `media/` from the storage, and `secret-key`."""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shutil import copyfileobj
from typing import IO
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from psycopg.conninfo import make_conninfo
from tqdm import tqdm

from workers.services.programs import program

_DUMP = "database.dump"
_KEY = "secret-key"
_MEDIA = "media/"


def back_up(file: IO[bytes]) -> None:
    """Write a backup to `file`, even while the site runs.

    Stored files never change, so copying them both before and after the dump finds every one that the dump names.
    """
    with ZipFile(file, "w") as backup, tempfile.TemporaryDirectory(dir=settings.PASSERBY_HOME) as folder:
        copied: dict[str, int] = {}

        def copy_media() -> None:
            for name in tqdm([name for name in _stored("") if name not in copied], "Copying files", leave=False):
                with suppress(FileNotFoundError), default_storage.open(name) as source:
                    with backup.open(_MEDIA + name, "w", force_zip64=True) as target:
                        copyfileobj(source, target)
                    copied[name] = backup.getinfo(_MEDIA + name).file_size

        copy_media()
        _run("pg_dump", "--format=custom", "--file", Path(folder, _DUMP))
        # One that was being written as it was copied is copied again. The later entry is the one that is read.
        for name, size in list(copied.items()):
            with suppress(FileNotFoundError):
                if default_storage.size(name) != size:
                    del copied[name]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            copy_media()
        backup.write(Path(folder, _DUMP), _DUMP)
        backup.writestr(_KEY, settings.SECRET_KEY)


def restore(path: Path) -> None:
    """Fill an empty home from a backup. The database comes last, in one transaction, so a failure can be retried."""
    if connection.introspection.table_names():
        raise CommandError("This home has a database already. Restore into a new PASSERBY_HOME, or an empty database.")
    try:
        with ZipFile(path) as backup, tempfile.TemporaryDirectory(dir=settings.PASSERBY_HOME) as folder:
            dump = backup.extract(_DUMP, folder)
            key = backup.read(_KEY)
            for name in tqdm({name for name in backup.namelist() if name.startswith(_MEDIA)}, "Restoring files"):
                default_storage.delete(stored := name.removeprefix(_MEDIA))
                content = File(backup.open(name))
                content.size = backup.getinfo(name).file_size
                default_storage.save(stored, content)
            _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--no-comments", dump)
    except (BadZipFile, KeyError, SuspiciousFileOperation) as error:
        raise CommandError(f"{path} is not a whole Passerby backup: {error}") from error
    (settings.PASSERBY_HOME / _KEY).touch(0o600)
    (settings.PASSERBY_HOME / _KEY).write_bytes(key)


def _stored(folder: str) -> Iterator[str]:
    """The name of every file in the storage, under this folder."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for inner in folders:
            yield from _stored(f"{folder}{inner}/")


def _run(name: str, *arguments: str | Path) -> None:
    """Run a Postgres program on our database. The password goes in the environment, out of other users' sight."""
    database = connection.settings_dict
    given = {key: database[key.upper()] for key in ("host", "port", "user") if database[key.upper()]}
    target = make_conninfo(dbname=database["NAME"], **given, **database["OPTIONS"])
    environment = os.environ | {"PGPASSWORD": database["PASSWORD"]}
    result = subprocess.run(
        [program(name), "--dbname", target, *arguments], env=environment, capture_output=True, text=True
    )
    if result.returncode:
        raise CommandError(f"{name} failed: {result.stderr.strip()}")
