"""The collections that starter people are cut from. Another collection is another row of `SOURCES`."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from compositor.core.coco import CocoPhoto, read_set, read_split
from compositor.core.licences import Licence
from compositor.core.locations import COCO_HOST

_FLICKR = frozenset({Licence.PUBLIC, Licence.BY, Licence.BY_SA, Licence.BY_NC, Licence.BY_NC_SA})


@dataclass(frozen=True)
class Source:
    name: str
    """Starts its people's keys. Its local folder has this name, beside the COCO folder."""
    title: str
    host: str
    """Where it is published. `PASSERBY_NAME_URL` gives a mirror."""
    archive: str | None
    """The zip on that host that holds its photos, unless each is a file of its own."""
    path: Callable[[CocoPhoto], str]
    """A photo's FOLDER/FILE on the host, or in the zip."""
    exact: bool
    """Whether the manifest was made from the host's own bytes. If not, a photo is recognised by how it looks."""
    read: Callable[[Path], list[CocoPhoto]]
    """The photos of a local folder that people may be cut from."""
    credit: Callable[[CocoPhoto], str]
    """The page that credits a photo."""
    licences: frozenset[Licence]
    """Those that its people may have."""

    @property
    def url(self) -> str:
        return os.environ.get(f"PASSERBY_{self.name.upper()}_URL") or self.host

    def url_of(self, photo: CocoPhoto) -> str:
        return f"{self.host}/{self.archive}#{self.path(photo)}" if self.archive else f"{self.host}/{self.path(photo)}"

    def folder(self, coco: Path | None) -> Path | None:
        """Its local copy, if there is one, given the COCO folder."""
        folder = coco.parent / self.name if coco and self is not COCO else coco
        return folder if folder and folder.is_dir() else None


def _read_fashionpedia(folder: Path) -> list[CocoPhoto]:
    """Its `original_url` takes the place of COCO's `flickr_url`."""
    file = folder / "people.json"
    origins = {image["id"]: image["original_url"] for image in json.loads(file.read_bytes())["images"]}
    return [replace(photo, flickr_url=origins[photo.id]) for photo in read_set(file, folder / "photos")]


COCO = Source(
    name="coco",
    title="COCO",
    host=COCO_HOST,
    archive=None,
    path=lambda photo: "/".join(photo.coco_url.split("/")[-2:]),
    exact=True,
    read=lambda folder: read_split(folder, "train"),
    credit=lambda photo: photo.source,
    licences=_FLICKR,
)
FASHIONPEDIA = Source(
    name="fashionpedia",
    title="Fashionpedia",
    host="https://s3.amazonaws.com/ifashionist-dataset",
    archive="images/val_test2020.zip",
    path=lambda photo: f"test/{photo.path.name}",
    exact=False,
    read=_read_fashionpedia,
    # For a photo that is not from Flickr, only the site is recorded.
    credit=lambda photo: photo.source or photo.flickr_url,
    licences=_FLICKR | {Licence.UNSPLASH, Licence.PEXELS, Licence.FREESTOCKS, Licence.BURST},
)
SOURCES = {source.name: source for source in (COCO, FASHIONPEDIA)}
