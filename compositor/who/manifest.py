"""A pool without its pixels: `people.json`, `mattes.npz`, and `embeddings/DESCRIPTOR.npz`."""

import hashlib
import io
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from pydantic import TypeAdapter

from compositor.core.files import write_whole
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Size
from compositor.core.licences import Licence
from compositor.core.photo import PhotoError, decode
from compositor.people.regions import Hash, hamming_distance, perceptual_hash
from compositor.people.tags import Tags

MATTES = ("soft", "knn")
VERSION_PREFIX = "starter-"
_SAME_PHOTO = 16
"""Bits of 256 in which two encodings' hashes may differ. It is strict, since a crop would misplace the mattes."""


class Entry(Frozen):
    """One person, and where their photo is."""

    key: str
    collection: str = "coco"
    """The name of a row of `sources.SOURCES`."""
    photo_id: int
    url: str
    sha256: str
    """Of the file that the mattes were made from. It names the photo, whichever copy is used."""
    photo_hash: Hash | None = None
    """Its perceptual hash, if the host's file may have other bytes."""
    photo_size: Size
    licence: Licence
    source: str
    box: Box
    """The whole pixels of the photo that the mattes span."""
    tags: Tags

    @property
    def path(self) -> str:
        """The photo's place on its host or in its zip: FOLDER/FILE."""
        url = urlsplit(self.url)
        return url.fragment or "/".join(url.path.split("/")[-2:])

    def is_photo(self, content: bytes) -> bool:
        """Whether a file is this person's photo: by its checksum, or else by its size and perceptual hash."""
        if hashlib.sha256(content).hexdigest() == self.sha256:
            return True
        if self.photo_hash is None:
            return False
        try:
            photo = decode(io.BytesIO(content))
        except PhotoError:
            return False
        distance = hamming_distance(perceptual_hash(photo.pixels), self.photo_hash)
        return photo.size == self.photo_size and distance <= _SAME_PHOTO


class Manifest:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def entries(self) -> list[Entry]:
        return TypeAdapter(list[Entry]).validate_json((self.folder / "people.json").read_bytes())

    @cached_property
    def version(self) -> str:
        """Changes whenever any person's entry or matte does."""
        content = b"".join((self.folder / name).read_bytes() for name in ("people.json", "mattes.npz"))
        return f"{VERSION_PREFIX}{hashlib.sha256(content).hexdigest()[:12]}"

    @property
    def withdrawn(self) -> list[str]:
        """The keys of people whom an earlier release had and this one rejects, from an optional `withdrawn.json`."""
        file = self.folder / "withdrawn.json"
        return TypeAdapter(list[str]).validate_json(file.read_bytes()) if file.exists() else []

    @property
    def descriptors(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("embeddings/*.npz"))

    def mattes(self, entry: Entry, kinds: Iterable[str] = MATTES) -> dict[str, Array]:
        """For each kind, an (h, w) uint8 alpha that spans `entry.box`."""
        return {kind: self._mattes[f"{entry.key}.{kind}"] for kind in kinds}

    @cached_property
    def _mattes(self) -> Mapping[str, Array]:
        """Kept, still compressed, since listing the archive takes ten times as long as unpacking a matte."""
        return np.load(io.BytesIO((self.folder / "mattes.npz").read_bytes()))

    def embeddings(self, descriptor: str) -> dict[str, Array]:
        """Each person's vector, by key."""
        return dict(np.load(self.folder / "embeddings" / f"{descriptor}.npz"))

    def write(
        self, entries: list[Entry], mattes: dict[str, dict[str, Array]], embeddings: dict[str, dict[str, Array]]
    ) -> None:
        """`mattes` are by segment and then kind; `embeddings` by descriptor and then segment."""
        lines = ",\n".join(entry.model_dump_json(exclude_defaults=True) for entry in entries)
        write_whole(self.folder / "people.json", f"[\n{lines}\n]\n".encode())
        self._pack("mattes", {f"{key}.{kind}": kinds[kind] for key, kinds in mattes.items() for kind in MATTES})
        for descriptor, vectors in embeddings.items():
            self._pack(f"embeddings/{descriptor}", {key: v.astype(np.float16) for key, v in vectors.items()})

    def _pack(self, name: str, arrays: dict[str, Array]) -> None:
        content = io.BytesIO()
        np.savez_compressed(content, allow_pickle=False, **arrays)
        write_whole(self.folder / f"{name}.npz", content.getvalue())
