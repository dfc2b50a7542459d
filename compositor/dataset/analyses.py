"""Keeps each photo's analysis on disk, so that its networks run once."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.photo import decode
from compositor.dataset.background import analyse
from compositor.dataset.recipe import Recipe

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks


class Analyses:
    """A folder with one file for each photo, named by its SHA-256."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, photo_sha256: str) -> bytes:
        """Empty if there is none."""
        path = self._path(photo_sha256)
        return path.read_bytes() if path.exists() else b""

    def write(self, photo_sha256: str, analysis: bytes) -> None:
        write_whole(self._path(photo_sha256), analysis)

    def _path(self, photo_sha256: str) -> Path:
        return self._folder / f"{photo_sha256}.npz"


def completed(analysis: bytes, photo: bytes, recipe: Recipe, networks: "Networks | None") -> bytes:
    """A photo's analysis, which may be empty, with all that the recipe needs and at the current versions.

    Raises `NeedsNetworksError` if that takes networks and there are none.
    """
    scene = Scene.load(io.BytesIO(analysis), networks) if analysis else Scene.of(decode(io.BytesIO(photo)), networks)
    analyse(scene, recipe)
    return scene.dump() if scene.changed else analysis
