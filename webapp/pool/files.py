"""The pool's pictures, in Django's storage."""

import hashlib
import io
import threading
from contextlib import suppress
from typing import Any

import numpy as np
from cachetools import TTLCache, cached
from cachetools.keys import hashkey
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.fields.files import FieldFile
from PIL import Image

from compositor.core.geometry import Array, Box, Transform, shrink, size_of
from compositor.core.photo import Photo
from compositor.export.png import write as write_png
from compositor.people.appearance import fingerprint
from compositor.people.cut import Cut
from compositor.people.regions import Region, View, perceptual_hash
from webapp.pool.duplicates import shows_purged_person
from webapp.pool.models import Segment, Source
from webapp.storage import NewFiles

_SMALL_SOURCE = 1280
"""The longer side, in pixels, of a photo's screen-size copy."""
_READ: TTLCache[Any, Array] = TTLCache(128_000_000, 600, getsizeof=lambda pixels: pixels.nbytes)
_READ_LOCK = threading.Lock()


def png(pixels: Array) -> bytes:
    """Of uint8 pixels: RGB, RGBA, or grey with alpha."""
    content = io.BytesIO()
    write_png(content, Photo(pixels[..., :3]), b"", lambda band: band.crop(pixels), pixels.shape[2])
    return content.getvalue()


def jpeg(pixels: Array, quality: int = 90) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=quality, subsampling=0)
    return content.getvalue()


def store_cutout(key: str, content: bytes) -> str:
    """Store a PNG under a name that its content decides, and return that name."""
    name = f"segments/{key}/{hashlib.sha256(content).hexdigest()[:16]}.png"
    whole = default_storage.exists(name) and default_storage.size(name) == len(content)
    return name if whole else default_storage.save(name, ContentFile(content))


def stored_cut(key: str, cut: Cut, knn: Array | None = None) -> dict[str, Any]:
    """Store a cut-out, and return the fields of a segment that follow from it."""
    pictures = {"soft": cut.rgba}
    if knn is not None:
        pictures["knn"] = knn
    if cut.small is not cut.rgba:
        pictures["small"] = cut.small
    contents = {kind: png(rgba) for kind, rgba in pictures.items()}
    names = {kind: store_cutout(key, content) for kind, content in contents.items()}
    return {
        "cutouts": {"knn": names["soft"]} | names,
        "corners": list(cut.box),
        "width": cut.rgba.shape[1],
        "height": len(cut.rgba),
        "fingerprint": fingerprint(cut.small),
        "size": sum(map(len, contents.values())),
    }


@cached(_READ, lock=_READ_LOCK)
def read_cutout(name: str) -> Array:
    with default_storage.open(name) as file:
        return np.asarray(Image.open(file))


def remember_cutout(name: str, rgba: Array) -> None:
    """Spare `read_cutout` the decoding of a picture that was just stored, and that nobody changes afterwards."""
    if rgba.nbytes <= _READ.maxsize:
        with _READ_LOCK:
            _READ[hashkey(name)] = rgba


def read_stored(name: str) -> bytes:
    with default_storage.open(name) as file:
        return file.read()


def cut_of(segment: Segment) -> Cut:
    return Cut(segment.box, read_cutout(segment.cutouts["soft"]))


def delete_cutouts(key: str) -> None:
    """Delete every version of a person's cut-out, once the transaction commits."""

    def delete() -> None:
        with suppress(FileNotFoundError):
            for name in default_storage.listdir(f"segments/{key}")[1]:
                default_storage.delete(f"segments/{key}/{name}")
            default_storage.delete(f"segments/{key}")

    transaction.on_commit(delete)


def source_for(
    owner_id: int | None, sha256: str, pixels: Array, view: View, files: NewFiles, jpg: bytes = b""
) -> Source | None:
    """Find or store a photo, as `jpg` if that is given. None if it shows someone who was purged."""
    if shows_purged_person(sha256, view):
        return None
    if known := Source.objects.filter(owner=owner_id, sha256=sha256).first():
        return known
    source = Source(owner_id=owner_id, sha256=sha256, width=pixels.shape[1], height=len(pixels))
    before = files.size
    files.add(source.file, "jpg", jpg or jpeg(pixels, 95))
    files.add(source.small, "jpg", jpeg(shrink(view.pixels, _SMALL_SOURCE), 85))
    source.size = files.size - before
    source.save()
    return source


def photo_marks(view: View, box: Box) -> dict[str, Any]:
    """The fields of a segment that recognise other copies of its photo."""
    region = Region.of(view.pixels, Transform.between(view.photo_size, size_of(view.pixels)).box(box))
    return {"photo_hash": perceptual_hash(view.pixels), "region": region.model_dump(mode="json")}


def pixels_of(file: FieldFile) -> Array:
    with file.open("rb") as opened:
        return np.asarray(Image.open(opened))
