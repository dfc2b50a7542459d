"""A pool as one file: a ZIP with a `KEY.person` for each segment, which is itself a ZIP."""

import io
from enum import StrEnum
from typing import IO, Annotated, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import AfterValidator, Field, ValidationError

from compositor.core import zips
from compositor.core.credits import CheckedCredit
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, size_of
from compositor.core.photo import MAX_BYTES, PhotoError, decode
from compositor.people.appearance import APPEARANCE, FINGERPRINT_BITS
from compositor.people.cut import MAX_SIDE
from compositor.people.quality import Flag
from compositor.people.regions import Hash, Region
from compositor.people.tags import CHOICES, Tags
from compositor.who.descriptors import DESCRIPTORS

SUFFIX = ".person"
LENGTHS = {APPEARANCE: 384} | {descriptor.name: descriptor.length for descriptor in DESCRIPTORS}
"""The length of each current embedding, by its name."""
CURATED_TAGS = (*CHOICES, "foot", "stature", "seat")
CURATED_FIELDS = ("status", "licence", "author", "source", "cutouts")
"""With CURATED_TAGS, all that a curator can change. `cutouts` stands for the mask."""
_FORMAT_1_TAGS_VERSION = "tagger-1-aab9efd5b88d"
_MAX_RECORD_BYTES = 2_000_000
_MAX_COORDINATE = 10**6
_MAX_HALF_FLOAT = 6e4
_SMALLEST_EMBEDDING = 1e-3
"""A vector with no larger value is taken for zero, from which no cosine distance can be measured."""


def _checked_box(box: Box) -> Box:
    if not (box.area and min(box) >= 0 and max(box) < _MAX_COORDINATE):
        raise ValueError("The box is empty or out of range.")
    return box


Corners = Annotated[Box, AfterValidator(_checked_box)]
Fingerprint = Annotated[str, Field(pattern=rf"^[01]{{{FINGERPRINT_BITS}}}$")]


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


class EarlierCut(Frozen):
    """A version of a cut-out from before a correction of its mask."""

    corners: Corners | None
    fingerprint: Fingerprint | None


class Marks(Frozen):
    """What a person is recognised by. It holds no pixels, and is all that is kept of someone who was purged."""

    key: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$")
    photo_sha256: str = Field(pattern=r"^([0-9a-f]{64})?$")
    corners: Corners | None
    """The cut-out's box in its photo."""
    fingerprint: Fingerprint | None
    earlier_cuts: list[EarlierCut] = Field(default_factory=list)
    photo_hash: Hash | None = None
    """The perceptual hash of the whole photo."""
    region: Region | None = None


class Details(Frozen):
    status: Status
    credit: CheckedCredit
    source_side: int = Field(gt=0, lt=_MAX_COORDINATE)
    tags: Tags
    quality: float = Field(ge=0, le=1)
    flags: list[Flag]
    embeddings: dict[str, list[Annotated[float, Field(gt=-_MAX_HALF_FLOAT, lt=_MAX_HALF_FLOAT)]]]
    tags_version: str = Field(_FORMAT_1_TAGS_VERSION, pattern=r"^[\w.-]{1,40}$")
    curated: list[Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")]] | None = None
    """Which of CURATED_FIELDS and CURATED_TAGS a curator changed. Format 1 does not say."""
    silhouette: bool = False
    """The cut-out is a grey shape, and the record is there only to carry what was curated."""


class Record(Frozen):
    format: Literal[1, 2] = 2
    marks: Marks
    details: Details | None
    """None for someone who was purged."""


class Unpacked(NamedTuple):
    record: Record
    mattes: dict[str, Array]
    """(h, w, 4) uint8 cut-outs: `soft`, and perhaps `knn`. Empty for someone who was purged."""
    photo: bytes
    """A JPEG, or empty."""


def pack(record: Record, files: dict[str, bytes]) -> bytes:
    """The bytes of one `.person`. `files` holds `soft.png`, and perhaps `knn.png` and `photo.jpg`."""
    content = io.BytesIO()
    with ZipFile(content, "w") as bundle:
        bundle.writestr("record.json", record.model_dump_json(), ZIP_DEFLATED)
        for name, data in files.items():
            bundle.writestr(name, data)
    return content.getvalue()


def unpack(file: IO[bytes]) -> Unpacked:
    """Read and check one `.person`. Raises PhotoError, with a message for the user, if it is damaged."""
    try:
        with ZipFile(file) as bundle:

            def read(name: str, limit: int = MAX_BYTES) -> bytes:
                if bundle.getinfo(name).file_size > limit:
                    raise PhotoError(f"Its {name} is too large.")
                return zips.read(bundle, bundle.getinfo(name))

            record = Record.model_validate_json(read("record.json", _MAX_RECORD_BYTES))
            names = bundle.namelist()
            mattes = {}
            if record.details:
                mattes["soft"] = _rgba(read("soft.png"))
                if "knn.png" in names:
                    mattes["knn"] = _rgba(read("knn.png"))
            photo = read("photo.jpg") if "photo.jpg" in names else b""
    except ValidationError as error:
        first = error.errors()[0]
        raise PhotoError(f"Its record is wrong at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    except zips.DAMAGE as error:
        raise PhotoError(f"It is not a whole person from a pool archive ({error}).") from error
    vectors = record.details.embeddings if record.details else {}
    for name, vector in vectors.items():
        if name in LENGTHS and (len(vector) != LENGTHS[name] or max(map(abs, vector)) < _SMALLEST_EMBEDDING):
            raise PhotoError("One of its embeddings is empty or of the wrong length.")
    if len({matte.shape for matte in mattes.values()}) > 1:
        raise PhotoError("Its two mattes differ in size.")
    return Unpacked(record, mattes, photo)


def _rgba(content: bytes) -> Array:
    picture = decode(io.BytesIO(content))
    if picture.alpha is None or picture.alpha.max() < 128 or max(size_of(picture.alpha)) > MAX_SIDE:
        raise PhotoError(f"Its cut-out must have an alpha channel, and no side longer than {MAX_SIDE:,} pixels.")
    return picture.rgba
