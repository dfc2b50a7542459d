from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor.core.files import write_whole
from compositor.core.photo import read
from compositor.editing.masked import erase_masked
from compositor.export.flat import encode
from compositor.export.names import FLAT, format_of
from compositor.networks.bundle import Networks
from webapp.commands.base import PasserbyCommand
from webapp.commands.outputs import check_file
from workers.management.masks import read_mask


class Command(PasserbyCommand):
    help = "Fill the white area of a mask from the rest of a photo."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=Path, metavar="PHOTO")
        parser.add_argument("--mask", type=Path, required=True, metavar="MASK.png", help="Of the upright photo's size.")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="A .png or .jpg. It is replaced.")

    def check_outputs(self, options: dict[str, Any]) -> None:
        check_file(options["out"])

    def handle(self, *args: Any, photo: Path, mask: Path, out: Path, **options: Any) -> None:
        try:
            format = format_of(out, FLAT)
        except ValueError as error:
            raise CommandError("--out must end in .png, which keeps every other pixel exactly, or .jpg.") from error
        picture = read(photo)
        erased = erase_masked(picture, read_mask(mask, picture.size), Networks())
        write_whole(out, encode(erased, None, format))
        for note in erased.notes:
            self.stderr.write(note)
