"""Encodes a picture as JPEG or PNG, with its colour profile, its owner's metadata and the people's credits."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from compositor.core.document import Document
from compositor.core.photo import Photo, flatten, shrunk
from compositor.export import tags
from compositor.render.picture import Renderer

PREVIEW_SIDE = 1600


@dataclass(frozen=True)
class ExportSource:
    """What is being exported."""

    document: Document
    photo: Photo
    renderer: Renderer
    name: str
    """Of the picture's file, for annotations to refer to."""

    @cached_property
    def background(self) -> Photo:
        return replace(self.renderer.background(self.document, self.photo), metadata=self.photo.metadata)

    @cached_property
    def picture(self) -> Photo:
        return replace(self.renderer.render(self.document, self.photo), metadata=self.photo.metadata)


def to_image(photo: Photo) -> Image.Image:
    return Image.fromarray(photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha]))


def encode(picture: Photo, document: Document | None, format: str) -> bytes:
    """A JPEG or PNG file. JPEG has no alpha, so transparent parts become white."""
    content = io.BytesIO()
    xmp = tags.xmp(picture.metadata, document)
    options: dict[str, Any] = {"icc_profile": picture.profile, "exif": tags.exif(picture.metadata)}
    if picture.metadata.dpi:
        options["dpi"] = picture.metadata.dpi
    if format == "jpg":
        Image.fromarray(flatten(picture)).save(content, "JPEG", quality=93, subsampling=0, xmp=xmp, **options)
    else:
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", xmp)
        to_image(picture).save(content, "PNG", compress_level=1, pnginfo=text, **options)
    return content.getvalue()


def preview(document: Document, photo: Photo, renderer: Renderer) -> bytes:
    """A JPEG for the screen, drawn at that size. `photo` may already be shrunk."""
    small = shrunk(photo, PREVIEW_SIDE)
    return encode(renderer.render(document.resized(small.size), small), document, "jpg")
