"""Checks, before any work, that a command will be able to write its results. The checks leave nothing behind."""

import os
import tempfile
from pathlib import Path

from django.core.management import CommandError


def check_folder(folder: Path) -> None:
    """Raise CommandError unless files can be made in the folder, which need not exist yet."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.NamedTemporaryFile(prefix=".", dir=existing).close()
    except OSError as error:
        raise CommandError(f"Cannot write in {folder}: {error.strerror}.") from error


def check_file(file: Path) -> None:
    """Raise CommandError unless the file can be created or replaced."""
    check_folder(file.parent)
    if file.is_dir():
        raise CommandError(f"Cannot write {file}: it is a folder.")
