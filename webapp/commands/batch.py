"""Commands that work through many photos."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from compositor.core.photo import SUFFIXES
from compositor.networks.devices import gpus
from webapp.commands.errors import FATAL, explain
from webapp.processes import cores


def add_batch_arguments(parser: CommandParser) -> None:
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO", help="A photo, or a folder of them.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="The folder for the results.")


def photos_in(paths: list[Path], out: Path) -> list[Path]:
    """The paths, with each folder replaced by the photos directly in it."""
    photos = []
    for path in paths:
        if not path.is_dir():
            photos.append(path)
        elif _identity(path) == _identity(out):
            raise CommandError(f"Choose another folder for --out: the next run would take results in {out} for photos.")
        elif found := [f for f in path.iterdir() if f.suffix.lower() in SUFFIXES and not f.name.startswith(".")]:
            photos += sorted(found)
        else:
            raise CommandError(f"{path} holds no photos.")
    return photos


def output_stems(
    photos: list[Path], out: Path, endings: list[str], reserved: Sequence[str] = (), other_inputs: Sequence[Path] = ()
) -> dict[Path, str]:
    """A stem for each photo's results, so that none replaces an input or another photo's result.

    It is the photo's own stem where that is safe; else its whole name, and then that name with a number.
    Case is ignored, as some file systems do.
    """
    inputs = {_identity(path) for path in [*photos, *other_inputs]}
    unique = list({photo.resolve(): photo for photo in reversed(photos)}.values())[::-1]
    uses = Counter(photo.stem.casefold() for photo in unique)
    taken = set(reserved)

    def claim(stem: str) -> bool:
        names = {f"{stem}{ending}".casefold() for ending in endings}
        free = not names & taken and not any(_identity(out / f"{stem}{ending}") in inputs for ending in endings)
        if free:
            taken.update(names)
        return free

    stems = {photo: photo.stem for photo in unique if uses[photo.stem.casefold()] == 1 and claim(photo.stem)}
    for photo in unique:
        number = 1
        while photo not in stems:
            if claim(stem := photo.name if number == 1 else f"{photo.name}-{number}"):
                stems[photo] = stem
            number += 1
    return {photo: stems[photo] for photo in unique}


def for_each_photo(stems: dict[Path, str], work: Callable[[Path, str], list[str]], threads: int = 1) -> None:
    """Do `work`, which returns notes, on each photo. A bad one is reported, the rest go on, and the command fails."""

    def attempt(path: Path, stem: str) -> tuple[bool, list[str]]:
        """Whether it failed, and what to tell the user."""
        try:
            notes = work(path, stem)
        except FATAL:
            raise
        except Exception as error:
            return True, [explain(error)]
        if stem != path.stem:
            notes = [f"Written as {stem}.*, since {path.stem}.* would clash with another file.", *notes]
        return False, notes

    failures = 0
    pool = ThreadPoolExecutor(threads)
    try:
        outcomes = zip(stems, pool.map(attempt, stems, stems.values()), strict=True)
        for path, (failed, notes) in tqdm(outcomes, total=len(stems), unit="photo", disable=len(stems) == 1):
            if failed:
                failures += 1
            for note in notes:
                tqdm.write(f"{path}: {note}", sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise CommandError(f"{failures} of {len(stems)} photos could not be used.")


def overlapping() -> int:
    """How many threads to use, so that one photo is decoded or drawn while another is in the networks."""
    return cores() if gpus() else 2


def _identity(path: Path) -> object:
    """A value that is equal for all the paths and links that lead to one file."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino
