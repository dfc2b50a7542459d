import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from compositor.core.files import write_whole
from compositor.core.photo import read
from compositor.networks.bundle import Networks
from compositor.people.everyone import cut_everyone
from webapp.commands.base import PasserbyCommand
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, photos_in
from webapp.pool.files import png

_MAX_PEOPLE = 100
"""As many as DETR can report."""


class Command(PasserbyCommand):
    help = "Cut the people out of photos. Writes STEM-1.png and so on, and STEM.json, for each."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)

    def handle(self, *args: Any, photos: list[Path], out: Path, **options: Any) -> None:
        endings = [".json", *(f"-{number}.png" for number in range(1, _MAX_PEOPLE + 1))]
        stems = output_stems(photos_in(photos, out), out, endings)
        networks = Networks()

        def work(path: Path, stem: str) -> list[str]:
            people = []
            for number, cut in enumerate(cut_everyone(read(path), networks), 1):
                write_whole(out / f"{stem}-{number}.png", png(cut.rgba))
                people.append({"file": f"{stem}-{number}.png", "box": list(cut.box)})
            write_whole(out / f"{stem}.json", json.dumps({"people": people}, indent=2).encode())
            return [] if people else ["Nobody was found in it."]

        for_each_photo(stems, work)
