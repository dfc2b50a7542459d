from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.photo import read
from compositor.networks.bundle import Networks
from compositor.where.report import FILES, report
from webapp.commands.base import PasserbyCommand
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, overlapping, photos_in


class Command(PasserbyCommand):
    help = "Show where people can stand, how tall they would be, and the sun. Writes STEM.png, .npz and .json."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)

    def handle(self, *args: Any, photos: list[Path], out: Path, **options: Any) -> None:
        networks = Networks()

        def work(path: Path, stem: str) -> list[str]:
            result = report(Scene.of(read(path), networks))
            for suffix, write in FILES.items():
                write_whole(out / f"{stem}{suffix}", write(result))
            return []

        for_each_photo(output_stems(photos_in(photos, out), out, list(FILES)), work, overlapping())
