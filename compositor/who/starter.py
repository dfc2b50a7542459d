"""Finds starter people's photos, and makes their cut-outs from those and the manifest."""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from compositor.core.geometry import Array
from compositor.people.foreground import cut_out
from compositor.who.downloads import Downloads
from compositor.who.manifest import MATTES, Entry, Manifest
from compositor.who.sources import COCO, SOURCES, Source
from compositor.who.zip_downloads import ZipDownloads

_SILHOUETTE_GREY = 60


class StarterPhotos:
    """The photos of every source. The others' local folders and downloads are kept beside COCO's."""

    def __init__(self, coco: Downloads) -> None:
        self.folder = coco.folder
        self._downloads = {name: coco if source is COCO else _beside(coco, source) for name, source in SOURCES.items()}

    def fetch(self, entries: Iterable[Entry], stop: threading.Event | None = None) -> dict[str, Path]:
        """The local file of each photo that could be had, by `Entry.path`."""
        wanted = list(entries)
        found: dict[str, Path] = {}
        for name, downloads in self._downloads.items():
            checks = {entry.path: entry.is_photo for entry in wanted if entry.collection == name}
            found |= downloads.fetch(checks, stop)
        return found

    @property
    def problems(self) -> list[str]:
        """The reason for each photo that could not be fetched."""
        return [reason for downloads in self._downloads.values() for reason in downloads.problems.values()]


def _beside(coco: Downloads, source: Source) -> Downloads:
    local = source.folder(coco.local)
    if source.archive:
        return ZipDownloads(local, coco.folder, f"{source.url.rstrip('/')}/{source.archive}", source.title)
    return Downloads(local, coco.folder, source.url, source.title)


def cutouts_of(
    entry: Entry, manifest: Manifest, pixels: Array | None, kinds: Iterable[str] = MATTES
) -> dict[str, Array]:
    """An (H, W, 4) uint8 cut-out of `entry.box` for each kind of matte.

    `pixels` is the whole photo, in sRGB. Without it, the cut-outs are grey silhouettes.
    """
    return {kind: _cutout(entry, alpha, pixels) for kind, alpha in manifest.mattes(entry, kinds).items()}


def _cutout(entry: Entry, alpha: Array, pixels: Array | None) -> Array:
    if pixels is None:
        return np.dstack([np.full_like(alpha, _SILHOUETTE_GREY)] * 3 + [alpha])
    return cut_out(entry.box.crop(pixels), alpha)
