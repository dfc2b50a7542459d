"""A throwaway home for each part of the benchmark, copied from one that has the servers and the starter pool."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings


def prepared_home() -> Path:
    """Kept between runs. It shares the user's downloads, and nothing else."""
    home = settings.PASSERBY_HOME / "cache" / "benchmark"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _with_downloads(home)


@contextmanager
def empty_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="passerby-") as home:
        yield _with_downloads(Path(home))


@contextmanager
def copied_home() -> Iterator[Path]:
    """A copy of the prepared home, whose servers must have stopped."""
    prepared = prepared_home()
    with empty_home() as home:
        (home / "services").symlink_to(prepared / "services")
        # Unlike shutil, cp keeps each file's owner, which Postgres checks.
        rest = [one for one in prepared.iterdir() if not (home / one.name).exists()]
        subprocess.run(["cp", "-pR", *rest, home], check=True)
        yield home


def _with_downloads(home: Path) -> Path:
    (downloads := settings.PASSERBY_HOME / "downloads").mkdir(exist_ok=True)
    (home / "downloads").unlink(missing_ok=True)
    (home / "downloads").symlink_to(downloads)
    return home
