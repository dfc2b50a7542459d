import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor.methods import METHODS
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.commands.outputs import check_file
from webapp.locks import exclusively
from webapp.pool.starter import load_starter_pool, some_pool_photo
from workers.benchmarks import crowd, dataset, erasing, exports, large_pool, load, people, pipeline, served
from workers.benchmarks.aims import verdict
from workers.benchmarks.common import COMMAND, Setup
from workers.benchmarks.homes import copied_home, empty_home, prepared_home
from workers.services.shared import services

PARTS = {
    "pipeline": pipeline.run,
    "stages": pipeline.stages,
    "batch": pipeline.batch,
    "site": served.run,
    "crowd": crowd.run,
    "start": served.start,
    "first": served.first_start,
    "people": people.run,
    "review": people.review,
    "exports": exports.run,
    "erasing": erasing.run,
    "load": load.run,
    "memory": load.memory,
    "dataset": dataset.run,
    "retrieval": large_pool.run,
}
_DEFAULT_PARTS = ["pipeline", "site", "start", "people"]
_PART_VARIABLE = "PASSERBY_BENCHMARK_PART"
"""Tells a child process which part to measure."""
_PREPARING = "preparation"
"""Given in place of a part, to the child that brings the prepared home up to date."""
_DEPLOYMENT_VARIABLES = ("DATABASE_URL", "REDIS_URL", "PASSERBY_S3_BUCKET", "PASSERBY_PUBLIC_URL")
"""Kept from the children, so that they use servers of their own."""


class Command(PasserbyCommand):
    help = "Measure speed. Each part runs in a temporary home, so that nothing of yours is touched."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=Path, nargs="?", help="A photo with ground (default: one of the pool's).")
        parser.add_argument(
            "--parts",
            nargs="+",
            choices=list(PARTS),
            default=_DEFAULT_PARTS,
            help=f"Default: {' '.join(_DEFAULT_PARTS)}.",
        )
        parser.add_argument("--method", choices=list(METHODS), default="default")
        parser.add_argument("--runs", type=whole_number(1, 1000), default=5, help="Times are medians of this many.")

    def check_outputs(self, options: dict[str, Any]) -> None:
        if "erasing" in options["parts"]:
            check_file(erasing.SHEET)

    def handle(self, *args: Any, photo: Path | None, parts: list[str], method: str, runs: int, **options: Any) -> None:
        if part := os.environ.get(_PART_VARIABLE):
            self._measure(part, photo, method, runs)
            return
        with exclusively("benchmark"):
            if parts != ["first"]:
                _in_child(prepared_home(), _PREPARING)
            for part in parts:
                with empty_home() if part == "first" else copied_home() as home:
                    _in_child(home, part)

    def _measure(self, part: str, photo: Path | None, method: str, runs: int) -> None:
        if part == _PREPARING:
            with services():
                load_starter_pool()
            return
        if not (photo := photo or some_pool_photo()):
            raise CommandError("The pool has no photos to time with. Name a photo.")
        with nullcontext() if part in {"start", "first"} else services():
            for title, figures in PARTS[part](Setup(photo, method, runs)):
                self.stdout.write(f"\n{title}")
                for name, value in figures.items():
                    shown = f"{value:10,.{0 if value >= 100 or value % 1 == 0 else 2}f}"
                    self.stdout.write(f"  {name:44}{shown}  {verdict(name, value)}".rstrip())
                self.stdout.flush()


def _in_child(home: Path, part: str) -> None:
    """Run this same command for one part, in another home."""
    environment = {name: value for name, value in os.environ.items() if name not in _DEPLOYMENT_VARIABLES}
    environment |= {"PASSERBY_HOME": str(home), _PART_VARIABLE: part}
    with subprocess.Popen([*COMMAND, *sys.argv[1:]], env=environment) as child:
        try:
            if child.wait():
                raise CommandError(f"The part {part} failed.")
        finally:
            child.terminate()
