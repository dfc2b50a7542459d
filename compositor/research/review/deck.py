"""A deck on disk: a folder of numbered pictures with the reviewer's instructions, and a key file outside it."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import ValidationError

from compositor.core.files import write_whole
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array
from compositor.core.photo import PhotoError, decode, read
from compositor.research.stimuli import encoded

PAIRS = "pairs"
CUES = {
    "light": "the light or colour on a person does not match the scene",
    "shadow": "a shadow or reflection is missing or wrong",
    "size": "a person is too large or too small",
    "footing": "the feet do not meet the ground, or nobody would stand there",
    "edge": "an outline looks cut out, or has a halo",
    "sharpness": "a person is sharper, softer or grainier than their surroundings",
    "casting": "a person's clothes, pose or activity do not suit the place",
    "arrangement": "people are placed or grouped oddly",
    "none": "nothing looks wrong",
}
Truth = Literal["real", "composite", "left", "right"]
"""What a picture is or, for a pair, which side shows the new version."""

_SINGLE_TASK = """\
Some are untouched photos. In the others, one or more people were added by software.

Give each picture a score, as a whole number from 0 to 100, for how sure you are that **nobody was added**:
0 if you are certain that somebody was added, 100 if you are certain that nobody was, and 50 if you cannot tell.
Also give the one cue that made you doubt it most:"""
_PAIR_TASK = """\
Each shows two versions of one scene side by side, with people added by software.

Choose the side that looks **more like a real photo**: `left` or `right`. Choose one even if it is close.
Also give the one cue that counted most against the other side:"""
_INSTRUCTIONS = """\
# Review

This folder has {count} numbered pictures.
{task}

{cues}

Look at each picture once, in order, at its own size. Do not zoom, crop or analyse it with a program, and do not
go back to change an answer. Open no other file or folder.

Write your answers to a new file in this folder, `answers-{code}.csv`, with this header and a line for every picture:

```
picture,{column},cue
1,{example}
```

If that file exists already, do not open it. Use a longer name, such as `answers-{code}-2.csv`.
"""


class ReviewError(Exception):
    """A deck cannot be dealt or scored. The message says why, for the user."""


@dataclass(frozen=True)
class Picture:
    source: str
    """Names the photo that it was made from."""
    truth: Truth
    pixels: Array
    """(H, W, 3) uint8 sRGB."""


class KeyEntry(Frozen):
    file: str
    source: str
    truth: Truth
    sha256: str
    """Of the decoded pixels."""


class Key(Frozen):
    test: str
    seed: int
    deck: str
    """The deck's folder, relative to the key's."""
    pictures: list[KeyEntry]
    """In the order of their numbers, which start at 1."""

    @property
    def code(self) -> str:
        """Changes with any picture's pixels or number. The name of an answer file holds it."""
        return hashlib.sha256("".join(entry.sha256 for entry in self.pictures).encode()).hexdigest()[:8]


def pixel_hash(pixels: Array) -> str:
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()


def as_shown(pixels: Array) -> Array:
    """(H, W, 3) uint8 pixels after the JPEG compression that every picture of a deck goes through."""
    return decode(io.BytesIO(encoded(pixels))).pixels


def png(pixels: Array) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def check_destination(folder: Path, key_file: Path, *others: Path) -> None:
    """Refuse to replace anything, or to put the key or other telling files where the reviewer looks."""
    for path in (key_file, *others):
        if path.resolve().is_relative_to(folder.resolve()):
            raise ReviewError(f"{path} must be outside the deck's folder, where the reviewer cannot see it.")
    if key_file.exists():
        raise ReviewError(f"{key_file} exists already. Choose another name, or delete it.")
    for path in (folder, *others):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise ReviewError(f"{path} is not an empty folder. Choose another, or delete it.")


def write_deck(test: str, pictures: list[Picture], folder: Path, key_file: Path, seed: int, as_png: bool) -> Key:
    """Shuffle the pictures into `folder`. With `as_png`, each JPEG's decoded pixels are saved as PNG in its place."""
    check_destination(folder, key_file)
    entries = []
    for number, index in enumerate(np.random.default_rng(seed).permutation(len(pictures)), 1):
        picture = pictures[index]
        shown = as_shown(picture.pixels)
        name = f"{number:03}.png" if as_png else f"{number:03}.jpg"
        write_whole(folder / name, png(shown) if as_png else encoded(picture.pixels))
        entries.append(KeyEntry(file=name, source=picture.source, truth=picture.truth, sha256=pixel_hash(shown)))
    key = Key(test=test, seed=seed, deck=os.path.relpath(folder.resolve(), key_file.resolve().parent), pictures=entries)
    write_whole(folder / "INSTRUCTIONS.md", _instructions(key).encode())
    write_whole(key_file, key.model_dump_json(indent=1).encode())
    return key


def read_deck(key_file: Path) -> tuple[Key, Path]:
    """A key and its deck's folder, after checking that every picture still has the pixels that were dealt."""
    try:
        key = Key.model_validate_json(key_file.read_bytes())
    except OSError as error:
        raise ReviewError(f"Cannot read {key_file}: {error.strerror}. Give the key file of a deck.") from error
    except ValidationError as error:
        raise ReviewError(f"{key_file} is not the key file of a deck.") from error
    folder = (key_file.resolve().parent / key.deck).resolve()
    for entry in key.pictures:
        try:
            pixels = read(folder / entry.file).pixels
        except PhotoError as error:
            raise ReviewError(f"{folder / entry.file}: {error}") from error
        if pixel_hash(pixels) != entry.sha256:
            raise ReviewError(f"{folder / entry.file} has changed since it was dealt, so its answers do not count.")
    return key, folder


def _instructions(key: Key) -> str:
    paired = key.test == PAIRS
    return _INSTRUCTIONS.format(
        count=len(key.pictures),
        task=_PAIR_TASK if paired else _SINGLE_TASK,
        cues="\n".join(f"- `{cue}`: {meaning}" for cue, meaning in CUES.items()),
        code=key.code,
        column="choice" if paired else "score",
        example="CHOICE,CUE" if paired else "SCORE,CUE",
    )
