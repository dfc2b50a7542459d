"""What our commands share."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from compositor.networks.catalogue import DownloadError
from compositor.networks.weights import WeightsError
from compositor.photo import Photo, PhotoError, read
from compositor.training.coco import CocoError


class PasserbyCommand(BaseCommand):
    """Reports the errors that a user can mend in one line, with no traceback."""

    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color", "--skip-checks"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CocoError, DownloadError, PhotoError, WeightsError) as error:
            raise CommandError(error) from error


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


def add_coco_argument(parser: CommandParser) -> None:
    parser.add_argument(
        "--coco",
        type=Path,
        default=settings.COCO_DIR,
        required=settings.COCO_DIR is None,
        metavar="DIR",
        help="A COCO folder (default: PASSERBY_COCO_DIR).",
    )


def add_batch_arguments(parser: CommandParser) -> None:
    parser.add_argument("photos", nargs="+", type=Path, metavar="PHOTO")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="The folder for the results.")


def output_stems(photos: list[Path], out: Path, endings: list[str]) -> dict[Path, str]:
    """A stem for each photo's results, so that none replaces an input or another photo's result.

    It is the photo's own stem where that is safe; else its whole name, and then that name with a number.
    Case is ignored, as some file systems do.
    """
    inputs = {_identity(photo) for photo in photos}
    unique = list({photo.resolve(): photo for photo in reversed(photos)}.values())[::-1]
    uses = Counter(photo.stem.casefold() for photo in unique)
    taken: set[str] = set()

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


def for_each_photo(stems: dict[Path, str], work: Callable[[Photo, str], list[str]]) -> None:
    """Do `work`, which returns notes, on each photo. A bad one is reported, the rest go on, and the command fails."""
    failures = 0
    for path, stem in tqdm(stems.items(), unit="photo", disable=len(stems) == 1 or None):
        try:
            notes = work(read(path), stem)
            if stem != path.stem:
                notes = [f"Written as {stem}.*, since {path.stem}.* would clash with another file.", *notes]
        except PhotoError as error:
            notes = [str(error)]
            failures += 1
        for note in notes:
            tqdm.write(f"{path}: {note}", sys.stderr)
    if failures:
        raise CommandError(f"{failures} of {len(stems)} photos could not be used.")


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino
