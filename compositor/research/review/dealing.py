"""Chooses and makes the pictures of each test. `deck.write_deck` shuffles them."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo, PhotoError, read_srgb
from compositor.research.evaluation.data import EvaluationData
from compositor.research.review.composites import Composites
from compositor.research.review.deck import Picture, ReviewError
from compositor.research.review.photos import Subject, one_per_photo, subjects_in
from compositor.research.stimuli import SIZE, framed
from compositor.who.pool import Pool

_GAP = 16
"""The white strip between the two sides of a pair, in pixels."""


def own_place(data: EvaluationData, pool: Pool, size: int, seed: int) -> list[Picture]:
    return _replaced(data, Composites(data, pool, seed).own_place, size, seed)


def swap(data: EvaluationData, pool: Pool, size: int, seed: int) -> list[Picture]:
    return _replaced(data, Composites(data, pool, seed).swap, size, seed)


def automatic(
    data: EvaluationData, pool: Pool, size: int, seed: int, backgrounds: list[Path], people: int
) -> list[Picture]:
    """Up to `size` pictures: composites on backgrounds drawn at random, and as many real photos."""
    distinct = {_file_hash(path): path for path in backgrounds}
    real = [subject for subject in _shuffled_subjects(data, seed) if _file_hash(subject.photo.path) not in distinct]
    wanted = min(size // 2, len(real))
    order = sorted(distinct)
    random.Random(seed).shuffle(order)
    maker = Composites(data, pool, seed)
    composites: list[Picture] = []
    with tqdm(desc="Composing", total=wanted) as progress:
        for digest in order:
            if len(composites) == wanted:
                break
            if (pixels := maker.automatic(distinct[digest], people)) is not None:
                composites.append(Picture(f"{distinct[digest].stem}-{digest[:8]}", "composite", pixels))
                progress.update()
    return _with_real_photos(composites, real)


def pairs(old: list[Path], new: list[Path], size: int, seed: int) -> list[Picture]:
    """Up to `size` side-by-side pictures, of files with the same stem. Half have the new version on the left."""
    old_files = _by_stem(old)
    new_files = _by_stem(new)
    stems = sorted(old_files.keys() & new_files.keys())
    random.Random(seed).shuffle(stems)
    gap = np.full((SIZE[1], _GAP, 3), 255, np.uint8)
    pictures: list[Picture] = []
    for stem in stems:
        if len(pictures) == size:
            break
        before, after = _framed_alike(old_files[stem], new_files[stem])
        if np.array_equal(before, after):
            continue
        if len(pictures) % 2:
            pictures.append(Picture(stem, "left", np.hstack([after, gap, before])))
        else:
            pictures.append(Picture(stem, "right", np.hstack([before, gap, after])))
    if not pictures:
        raise ReviewError("The two folders have no pictures that share a name and differ.")
    return pictures


def _replaced(data: EvaluationData, make: Callable[[Subject], Array], size: int, seed: int) -> list[Picture]:
    """Up to `size` pictures: composites in the places of real people, and as many other photos untouched."""
    subjects = _shuffled_subjects(data, seed)
    chosen = [subject for subject in subjects if subject.replaceable][: min(size, len(subjects)) // 2]
    composites = [Picture(subject.key, "composite", make(subject)) for subject in tqdm(chosen, "Composing")]
    return _with_real_photos(composites, [subject for subject in subjects if subject not in chosen])


def _shuffled_subjects(data: EvaluationData, seed: int) -> list[Subject]:
    """One for each photo that resembles a composite, in random order, but with those who ride something last."""
    subjects = one_per_photo([subject for subject in subjects_in(data.val) if subject.resembles_a_composite])
    random.Random(seed).shuffle(subjects)
    return sorted(subjects, key=lambda subject: subject.rides)


def _with_real_photos(composites: list[Picture], subjects: list[Subject]) -> list[Picture]:
    if not composites:
        raise ReviewError("No composite could be made: no photo has room for one, or val has too few suitable photos.")
    real = [Picture(s.key, "real", s.picture(s.photo.pixels())) for s in subjects[: len(composites)]]
    return [*composites, *real]


def _file_hash(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise ReviewError(f"Cannot read {path}: {error.strerror}.") from error


def _by_stem(paths: list[Path]) -> dict[str, Path]:
    uses = Counter(path.stem for path in paths)
    for path in paths:
        if uses[path.stem] > 1:
            raise ReviewError(f"{path.parent} has more than one picture named {path.stem}. Keep one format.")
    return {path.stem: path for path in paths}


def _framed_alike(old: Path, new: Path) -> tuple[Array, Array]:
    """Both pictures with one crop, which is centred on where they differ."""
    before = _read(old)
    after = _read(new)
    if before.shape != after.shape:
        raise ReviewError(f"{old} and {new} differ in size, so they are not two versions of one picture.")
    centre = Box.around((before != after).any(axis=2)).centre
    return framed(Photo(before), centre).pixels, framed(Photo(after), centre).pixels


def _read(path: Path) -> Array:
    try:
        return read_srgb(path)
    except PhotoError as error:
        raise ReviewError(f"{path}: {error}") from error
