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
from compositor.core.document import Document
from compositor.core.files import whole_file, write_whole
from compositor.core.geometry import Array, Box, Point
from compositor.core.photo import Photo, shrunk
from compositor.export.flat import PREVIEW_SIDE, encode
from compositor.export.names import FLAT, format_of
from compositor.export.source import ExportSource
from compositor.people.cut import Cut
from compositor.render.picture import Renderer
from compositor.where.report import FILES, Report
from passerby.inputs import FilePath


class _Drawing:
    """A document with all that it pins. It holds no pool, so it can be pickled."""

    def __init__(self, document: Document, photo: Photo, cutout: Callable[[str], Array]) -> None:
        self.document = document
        self.photo = photo
        names = [person.cutout for person in document.people] + [erasure.patch for erasure in document.erasures]
        if document.depth:
            names.append(document.depth.picture)
        self._pictures = {name: cutout(name) for name in names}

    def source(self, name: str = "") -> ExportSource:
        return ExportSource(self.document, self.photo, Renderer(self._pictures.__getitem__), name)

    @cached_property
    def runs(self) -> dict[int, str]:
        """By id, the visible pixels of each person who has any, in COCO's run-length code."""
        annotations = json.loads(export.WRITERS["coco"](self.source()))["annotations"]
        return {one["person"]: one["segmentation"]["counts"] for one in annotations}


@dataclass(frozen=True)
class Person:
    """Someone who was added. Geometry is in the upright photo's pixels."""

    id: int
    """What edits call them."""
    segment: str
    """Their key in the pool."""
    box: Box
    """Left, top, right and bottom of the whole body, which may be partly hidden or beyond the frame."""
    foot: Point
    """Where they stand: x and y."""
    metres: float | None
    """How tall they are when they stand. None with a method that knows no ground plane."""
    tags: dict[str, str] = field(hash=False)
    source: str
    licence: str
    author: str
    _drawing: _Drawing = field(repr=False, compare=False)

    @cached_property
    def mask(self) -> Array:
        """(H, W) bool, of the picture's size: the pixels that show this person."""
        shape = self._drawing.document.size[::-1]
        if (runs := self._drawing.runs.get(self.id)) is None:
            return np.zeros(shape, bool)
        return np.ascontiguousarray(rle.decode({"size": list(shape), "counts": runs}), bool)


class Picture:
    """A photo with people added."""

    def __init__(self, document: Document, photo: Photo, cutout: Callable[[str], Array]) -> None:
        self._drawing = _Drawing(document, photo, cutout)
        self.people: list[Person] = [
            Person(**{**facts, "box": Box(*facts["box"]), "foot": tuple(facts["foot"])}, _drawing=self._drawing)
            for facts in document.summary()["people"]
        ]
        """From far to near."""
        self.cast_list: list[str] = document.cast_list
        """Give it to `compose` for another view, to keep the same people."""
        self.notes: list[str] = list(document.notes)
        """Such as why there are fewer people than were asked for."""
        self.attribution: str = document.attribution
        """The credits to publish with the picture."""

    @property
    def image(self) -> Array:
        """(H, W, 3) uint8 RGB, in the photo's own colour profile. It is drawn when first read."""
        return self._drawn.pixels

    @property
    def alpha(self) -> Array | None:
        """(H, W) uint8, if the photo has an alpha channel."""
        return self._drawn.alpha

    def save(self, path: FilePath) -> None:
        """Create or replace a file, in the format that its suffix names, such as .jpg, .exr, .psd or .coco.json.

        Annotations refer to the picture as STEM.jpg. Changes made to `image` are not saved.
        """
        path = Path(path)
        format = format_of(path, export.WRITERS)
        stem = path.name[: -len(export.suffix(format))] if format == "coco" else path.stem
        with whole_file(path) as file:
            export.write(format, self._drawing.source(f"{stem}.jpg"), file)

    @cached_property
    def _drawn(self) -> Photo:
        return self._drawing.source().picture

    def _repr_jpeg_(self) -> bytes:
        return _for_screen(Photo(self.image, self.alpha, self._drawing.photo.profile), self._drawing.document)

    def __repr__(self) -> str:
        return "<Picture {}×{}, people: {}>".format(*self._drawing.document.size, len(self.people))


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


def _for_screen(photo: Photo, document: Document | None) -> bytes:
    return encode(shrunk(photo, PREVIEW_SIDE), document, "jpg")
