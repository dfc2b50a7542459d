"""The pools that `compose` casts from, each loaded once in a process."""

import threading
from functools import lru_cache
from pathlib import Path

from compositor.core import locations
from compositor.who.downloads import Downloads
from compositor.who.manifest import Manifest
from compositor.who.memory import MemoryPool
from compositor.who.memory_sources import ArchiveError, archive_pool, starter_pool

_LOADING = threading.Lock()
_KEPT = 4
"""How many pools of each kind stay in memory."""


def starter() -> MemoryPool:
    with _LOADING:
        return _starter(locations.starter_dir(), locations.coco_dir(), locations.coco_url(), locations.home())


def archive(path: Path) -> MemoryPool:
    """Read again if the file has changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise ArchiveError(f"{path} cannot be opened: {error.strerror}.") from error
    with _LOADING:
        return _archive(path.resolve(), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(_KEPT)
def _starter(folder: Path, coco_dir: Path | None, coco_url: str, home: Path) -> MemoryPool:
    return starter_pool(Manifest(folder), Downloads(coco_dir, home / "downloads", coco_url))


@lru_cache(_KEPT)
def _archive(path: Path, _version: object) -> MemoryPool:
    return archive_pool(path)
