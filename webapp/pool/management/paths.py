"""Reads the files that a command's argument names."""

from collections.abc import Iterator
from pathlib import Path

from django.core.management import CommandError

from webapp.pool.intake import Arrival, arrivals


def files_in(path: Path) -> Iterator[Arrival]:
    """A file, or all under a folder, with each ZIP opened."""
    if not path.exists():
        raise CommandError(f"There is no {path}.")
    for file in sorted(f for f in path.rglob("*") if f.is_file()) if path.is_dir() else [path]:
        name = str(file.relative_to(path)) if path.is_dir() else file.name
        if file.suffix.lower() == ".zip":
            try:
                opened = file.open("rb")
            except OSError as error:
                yield Arrival.refused(name, f"It cannot be read: {error.strerror}.")
                continue
            with opened:
                yield from arrivals(name, opened)
        else:
            yield Arrival(name, file.stat().st_size, file.read_bytes)
