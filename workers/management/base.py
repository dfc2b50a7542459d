"""What our commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from compositor.core.coco import CocoError
from compositor.core.photo import PhotoError
from compositor.networks.catalogue import DownloadError
from compositor.networks.weights import WeightsError
from compositor.people.cut import CutError
from webapp.accounts.models import Owner
from webapp.accounts.ownership import owner_for
from webapp.errors import RefusalError


class PasserbyCommand(BaseCommand):
    """Reports the errors that a user can mend in one line, with no traceback."""

    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color", "--skip-checks"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CocoError, CutError, DownloadError, PhotoError, RefusalError, WeightsError) as error:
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


def owner_named(name: str | None) -> Owner | None:
    if name is None:
        return None
    if not (user := User.objects.filter(username=name).first()):
        raise CommandError(f"There is no user {name}.")
    return owner_for(user)
