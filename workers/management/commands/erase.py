from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.photo import Photo, read
from compositor.editing.removal import erase
from compositor.export.flat import encode
from compositor.networks.bundle import Networks
from webapp.commands.base import PasserbyCommand
from workers.management.masks import read_mask

_FORMATS = {".jpg": "jpg", ".jpeg": "jpg", ".png": "png"}


class Command(PasserbyCommand):
    help = "Fill the white area of a mask from the rest of a photo."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=Path, metavar="PHOTO")
        parser.add_argument("--mask", type=Path, required=True, metavar="MASK.png", help="Of the upright photo's size.")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="A .png or .jpg. It is replaced.")

    def handle(self, *args: Any, photo: Path, mask: Path, out: Path, **options: Any) -> None:
        if out.suffix.lower() not in _FORMATS:
            raise CommandError("--out must end in .png, which keeps every other pixel exactly, or .jpg.")
        picture = read(photo)
        hole, pixels = read_mask(mask, picture.size) > 127, picture.pixels.copy()
        if hole.all():
            raise CommandError("The whole mask is white, so there is nothing to fill it from.")
        if hole.any():
            window, filled = erase(Scene.of(picture, Networks()), pixels, hole)
            window.crop(pixels)[:] = filled
        else:
            self.stderr.write("The mask has no white, so nothing was erased.")
        write_whole(out, encode(Photo(pixels, picture.alpha, picture.profile), None, _FORMATS[out.suffix.lower()]))
