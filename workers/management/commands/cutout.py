import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from compositor.analysis.scene import Scene
from compositor.core.files import write_whole
from compositor.core.geometry import Box
from compositor.core.photo import Photo, flatten, read, to_srgb
from compositor.networks.bundle import Networks
from compositor.people.cut import Cut, CutError
from compositor.people.detection import is_ready_made, outline, people_in
from webapp.commands.base import PasserbyCommand
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, photos_in
from webapp.pool.files import png

_MOST = 100
"""As many as DETR can report."""
_SMALLEST = 24


class Command(PasserbyCommand):
    help = "Cut the people out of photos. Writes STEM-1.png and so on, and STEM.json, for each."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)

    def handle(self, *args: Any, photos: list[Path], out: Path, **options: Any) -> None:
        endings = [".json", *(f"-{number}.png" for number in range(1, _MOST + 1))]
        stems, networks = output_stems(photos_in(photos, out), out, endings), Networks()
        out.mkdir(parents=True, exist_ok=True)

        def work(path: Path, stem: str) -> list[str]:
            people = []
            for number, cut in enumerate(_cuts(read(path), networks), 1):
                write_whole(out / f"{stem}-{number}.png", png(cut.rgba))
                people.append({"file": f"{stem}-{number}.png", "box": list(cut.box)})
            write_whole(out / f"{stem}.json", json.dumps({"people": people}, indent=2).encode())
            return [] if people else ["Nobody was found in it."]

        for_each_photo(stems, work)


def _cuts(photo: Photo, networks: Networks) -> list[Cut]:
    from compositor.people.matting import matted

    cuts: list[Cut] = []
    if is_ready_made(photo):
        with suppress(CutError):
            cuts.append(Cut.trimmed(Box(0, 0, *photo.size), photo.rgba))
        return cuts
    pixels = to_srgb(flatten(photo), photo.profile)
    for box in people_in(Scene.of(Photo(pixels), networks)):
        with suppress(CutError):
            if box.height >= _SMALLEST:
                cut = matted(pixels, *outline(networks, pixels, box))
                cuts += [cut] * all(cut.box.iou(other.box) < 0.85 for other in cuts)
    return cuts
