"""What the library's functions return. Each can be saved, and shows itself in a notebook."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as rle

from compositor import export
from compositor.core.document import MAX_PEOPLE, Document
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box, Point, Size
from compositor.core.photo import Photo, shrunk
from compositor.export.flat import PREVIEW_SIDE, ExportSource, encode
from compositor.export.names import FLAT, format_of
from compositor.people.cut import Cut
from compositor.render.picture import Renderer
from compositor.where.report import FILES, Report
from passerby.inputs import FilePath


@dataclass(frozen=True)
class Person:
    """Someone who was added. Geometry is in the upright photo's pixels."""

    segment: str
    """Their key in the pool."""
    box: Box
    """Left, top, right and bottom of the whole body, which may be partly hidden or beyond the frame."""
    foot: Point
    """Where they stand: x and y."""
    source: str
    licence: str
    author: str
    _size: Size = field(repr=False)
    _runs: str | None = field(repr=False)
    """Their visible pixels in COCO's run-length code. None if there are none."""

    @cached_property
    def mask(self) -> Array:
        """(H, W) bool, of the picture's size: the pixels that show this person."""
        shape = self._size[::-1]
        if self._runs is None:
            return np.zeros(shape, bool)
        return np.ascontiguousarray(rle.decode({"size": list(shape), "counts": self._runs}), bool)


class Picture:
    """A photo with people added."""

    def __init__(self, document: Document, photo: Photo, cutout: Callable[[str], Array]) -> None:
        self._document = document
        self._photo = photo
        self._cutouts = {person.cutout: cutout(person.cutout) for person in document.people}
        source = self._source("")
        self.image: Array = source.picture.pixels
        """(H, W, 3) uint8 RGB, in the photo's own colour profile."""
        self.alpha: Array | None = source.picture.alpha
        """(H, W) uint8, if the photo has an alpha channel."""
        self.people: list[Person] = _people(source)
        """From far to near."""
        self.notes: list[str] = list(document.notes)
        """Such as why there are fewer people than were asked for."""
        self.attribution: str = document.attribution
        """The credits to publish with the picture."""

    def save(self, path: FilePath) -> None:
        """Create or replace a file, in the format that its suffix names, such as .jpg, .png, .psd or .coco.json.

        Annotations refer to the picture as STEM.jpg. Changes made to `image` are not saved.
        """
        path = Path(path)
        format = format_of(path, export.WRITERS)
        stem = path.name[: -len(export.suffix(format))] if format == "coco" else path.stem
        write_whole(path, export.WRITERS[format](self._source(f"{stem}.jpg")))

    def _source(self, name: str) -> ExportSource:
        return ExportSource(self._document, self._photo, Renderer(self._cutouts.__getitem__, MAX_PEOPLE), name)

    def _repr_jpeg_(self) -> bytes:
        return _for_screen(Photo(self.image, self.alpha, self._photo.profile), self._document)

    def __repr__(self) -> str:
        return f"<Picture {self._document.width}×{self._document.height}, people: {len(self.people)}>"


class Analysis(Report):
    """Where people can stand in a photo, and how tall they would be."""

    def save(self, path: FilePath) -> None:
        """Create or replace one of the files that the `analyze` command writes, chosen by its suffix."""
        path = Path(path)
        if path.suffix.lower() not in FILES:
            raise ValueError(f"Cannot write {path}: its name must end in one of {', '.join(FILES)}.")
        write_whole(path, FILES[path.suffix.lower()](self))

    def _repr_png_(self) -> bytes:
        return FILES[".png"](self)

    def __repr__(self) -> str:
        return f"<Analysis, horizon at row {self.horizon:.0f}>"


class Cutout:
    """One person, cut out of a photo."""

    def __init__(self, cut: Cut) -> None:
        self.image: Array = cut.rgba
        """(h, w, 4) uint8 sRGB, with straight alpha."""
        self.box: Box = cut.box
        """Its place in the upright photo: left, top, right and bottom, in whole pixels."""

    def save(self, path: FilePath) -> None:
        """Create or replace a PNG."""
        format_of(Path(path), ["png"])
        write_whole(Path(path), self._repr_png_())

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        Image.fromarray(self.image).save(content, "PNG")
        return content.getvalue()

    def __repr__(self) -> str:
        return f"<Cutout at {tuple(self.box)}>"


class Erased:
    """A photo with a part filled in."""

    def __init__(self, photo: Photo) -> None:
        self._photo = photo
        self.image: Array = photo.pixels
        """(H, W, 3) uint8 RGB, in the photo's own colour profile."""
        self.alpha: Array | None = photo.alpha
        """(H, W) uint8, if the photo has an alpha channel."""
        self.notes: list[str] = list(photo.notes)

    def save(self, path: FilePath) -> None:
        """Create or replace a PNG or a JPEG."""
        write_whole(Path(path), encode(self._photo, None, format_of(Path(path), FLAT)))

    def _repr_jpeg_(self) -> bytes:
        return _for_screen(self._photo, None)

    def __repr__(self) -> str:
        return "<Erased {}×{}>".format(*self._photo.size)


def _people(source: ExportSource) -> list[Person]:
    """With the facts of the command's summary, and the masks of the COCO export."""
    document = source.document
    annotations = json.loads(export.WRITERS["coco"](source))["annotations"]
    runs = {one["segment"]: one["segmentation"]["counts"] for one in annotations}
    return [
        Person(
            segment=person["segment"],
            box=Box(*person["box"]),
            foot=tuple(person["foot"]),
            source=person["source"],
            licence=person["licence"],
            author=person["author"],
            _size=document.size,
            _runs=runs.get(person["segment"]),
        )
        for person in document.summary()["people"]
    ]


def _for_screen(photo: Photo, document: Document | None) -> bytes:
    return encode(shrunk(photo, PREVIEW_SIDE), document, "jpg")
