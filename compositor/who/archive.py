"""A pool as one file: a ZIP with a `KEY.person` for each segment, which is itself a ZIP."""

import io
from enum import StrEnum
from typing import IO, Annotated, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import AfterValidator, Field, ValidationError

from compositor.core import zips
from compositor.core.credits import CheckedCredit
from compositor.core.document import Frozen
from compositor.core.geometry import Array, Box, size_of
from compositor.core.photo import MAX_BYTES, PhotoError, decode
from compositor.people.appearance import APPEARANCE, FINGERPRINT_BITS
from compositor.people.cut import MAX_SIDE
from compositor.people.quality import Flag
from compositor.people.tags import Tags
from compositor.who.descriptors import DESCRIPTORS

SUFFIX = ".person"
LENGTHS = {APPEARANCE: 384} | {descriptor.name: descriptor.length for descriptor in DESCRIPTORS}
_MAX_RECORD = 2_000_000


def _sound(box: Box) -> Box:
    if not (box.area and min(box) >= 0 and max(box) < 10**6):
        raise ValueError("The box is empty or out of range.")
    return box


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


class Marks(Frozen):
    """All that there is of someone who was purged."""

    key: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$")
    photo_sha256: str = Field(pattern=r"^([0-9a-f]{64})?$")
    corners: Annotated[Box, AfterValidator(_sound)] | None
    fingerprint: str | None = Field(pattern=rf"^[01]{{{FINGERPRINT_BITS}}}$")


class Details(Frozen):
    status: Status
    credit: CheckedCredit
    source_side: int = Field(gt=0, lt=10**6)
    tags: Tags
    quality: float = Field(ge=0, le=1)
    flags: list[Flag]
    embeddings: dict[str, list[Annotated[float, Field(gt=-6e4, lt=6e4)]]]


class Record(Frozen):
    format: Literal[1] = 1
    marks: Marks
    details: Details | None
    """None for someone who was purged."""


class Unpacked(NamedTuple):
    record: Record
    mattes: dict[str, Array]
    photo: bytes


def pack(record: Record, files: dict[str, bytes]) -> bytes:
    """One `.person`. `files` are by name: `soft.png`, and `knn.png` and `photo.jpg` if there are such."""
    content = io.BytesIO()
    with ZipFile(content, "w") as bundle:
        bundle.writestr("record.json", record.model_dump_json(), ZIP_DEFLATED)
        for name, data in files.items():
            bundle.writestr(name, data)
    return content.getvalue()


def unpack(file: IO[bytes]) -> Unpacked:
    """One `.person`, checked."""
    try:
        with ZipFile(file) as bundle:

            def read(name: str, limit: int = MAX_BYTES) -> bytes:
                if bundle.getinfo(name).file_size > limit:
                    raise PhotoError(f"Its {name} is too large.")
                return zips.read(bundle, bundle.getinfo(name))

            record, names = Record.model_validate_json(read("record.json", _MAX_RECORD)), bundle.namelist()
            kinds = [kind for kind in ("soft", "knn") if record.details and (kind == "soft" or "knn.png" in names)]
            mattes = {kind: _rgba(read(f"{kind}.png")) for kind in kinds}
            photo = read("photo.jpg") if "photo.jpg" in names else b""
    except ValidationError as error:
        first = error.errors()[0]
        raise PhotoError(f"Its record is wrong at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except zips.DAMAGE as error:
        raise PhotoError(f"It is not a whole person from a pool archive ({error}).") from error
    vectors = record.details.embeddings if record.details else {}
    if any(len(v) != LENGTHS[name] or max(map(abs, v)) < 1e-3 for name, v in vectors.items() if name in LENGTHS):
        raise PhotoError("One of its embeddings is empty or of the wrong length.")
    if len({matte.shape for matte in mattes.values()}) > 1:
        raise PhotoError("Its two mattes differ in size.")
    return Unpacked(record, mattes, photo)


def _rgba(content: bytes) -> Array:
    picture = decode(io.BytesIO(content))
    if picture.alpha is None or picture.alpha.max() < 128 or max(size_of(picture.alpha)) > MAX_SIDE:
        raise PhotoError(f"Its cut-out must have an alpha channel, and no side longer than {MAX_SIDE:,} pixels.")
    return picture.rgba
