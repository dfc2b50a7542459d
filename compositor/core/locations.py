"""Where state and the starter pool are found. Each is read from the environment when asked for."""

import os
from pathlib import Path

from platformdirs import user_data_path

from compositor.assets import ASSETS

COCO_HOST = "https://s3.amazonaws.com/images.cocodataset.org"


def home() -> Path:
    """The folder that holds all state, created if need be."""
    folder = Path(os.environ.get("PASSERBY_HOME") or user_data_path("passerby")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def coco_dir() -> Path | None:
    folder = os.environ.get("PASSERBY_COCO_DIR")
    return Path(folder).expanduser().resolve() if folder else None


def coco_url() -> str:
    return os.environ.get("PASSERBY_COCO_URL") or COCO_HOST


def starter_dir() -> Path:
    return Path(os.environ.get("PASSERBY_STARTER_DIR") or ASSETS / "starter")
