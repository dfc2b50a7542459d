"""The base class of our commands, and the argument types that they share."""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Protocol

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from webapp.commands.errors import WORDED
from webapp.commands.outputs import check_folder


class Runtime(Protocol):
    """What a command needs of the program that runs it."""

    def services(self) -> AbstractContextManager[None]:
        """Postgres, migrated, and Redis, for the length of the block."""

    def site_url(self) -> str:
        """Where the site is being served on this machine, or "" if it is not."""

    def work_off(self, lane: str, title: str, progress: Callable[[], tuple[int, int]]) -> None:
        """Return once the lane has no unfinished job. `progress` gives the steps done and their total."""


class PasserbyCommand(BaseCommand):
    """Checks its outputs before it starts, and reports our own errors in one line."""

    runtime: ClassVar[Runtime]
    """Set by `workers` as Django starts. A command checks its arguments before it asks for the services."""

    requires_system_checks = ["passerby"]
    """The tag of `webapp.checks`. Django's own checks would import every page, which is slow."""

    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color", "--skip-checks"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        self.check_outputs(options)
        try:
            return super().execute(*args, **options)
        except WORDED as error:
            raise CommandError(error) from error

    def check_outputs(self, options: dict[str, Any]) -> None:
        """Refuse a place that cannot be written. This takes `--out` for a folder; override it for anything else."""
        if options.get("out"):
            check_folder(Path(options["out"]))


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
