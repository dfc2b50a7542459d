import argparse
import json
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor import export
from compositor.compose import compose, top8
from compositor.document import MAX_PEOPLE, MAX_SEED, Brief
from compositor.files import write_whole
from compositor.licences import Use
from compositor.methods import METHODS
from compositor.photo import Photo
from compositor.render.picture import render
from compositor.scene import Scene
from webapp.pool.database import DatabasePool
from workers.management.base import PasserbyCommand, add_batch_arguments, for_each_photo, output_stems, whole_number
from workers.services.shared import services
from workers.starter import load_starter_pool


def _formats(text: str) -> list[str]:
    formats = text.lower().split(",")
    if unknown := set(formats) - set(export.FORMATS):
        raise argparse.ArgumentTypeError(f"cannot write {unknown.pop()!r}; choose from {', '.join(export.FORMATS)}")
    return formats


class Command(PasserbyCommand):
    help = "Add people to photos. Writes STEM.jpg and STEM.json for each."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)
        parser.add_argument("-n", dest="people", type=whole_number(1, MAX_PEOPLE), required=True, metavar="N")
        parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="One seed gives one picture.")
        parser.add_argument("--method", choices=list(METHODS), default="default")
        parser.add_argument("--use", choices=[use.value for use in Use], default=Use.PERSONAL.value)
        parser.add_argument("--format", dest="formats", type=_formats, default=["jpg"], metavar="jpg,png")
        parser.add_argument("--silhouettes", action="store_true", help="Fill each person with white.")
        parser.add_argument("--top8", action="store_true", help="Write the paper's top 8, as STEM-1 to STEM-8.")

    def handle(self, *args: Any, photos: list[Path], out: Path, formats: list[str], **options: Any) -> None:
        brief = Brief(**{name: options[name] for name in Brief.model_fields})
        if options["top8"] and not METHODS[brief.method].ranked:
            raise CommandError(f"The method {brief.method} has no top 8. Use --method paper, or try other seeds.")
        variants = [f"-{number}" for number in range(1, 9)] if options["top8"] else [""]
        out.mkdir(parents=True, exist_ok=True)
        stems = output_stems(photos, out, [f"{v}.{suffix}" for v in variants for suffix in (*formats, "json")])

        from compositor.networks.bundle import Networks

        networks, pool = Networks(), DatabasePool()

        def work(photo: Photo, stem: str) -> list[str]:
            scene = Scene.of(photo, networks)
            documents = top8(scene, brief, pool) if options["top8"] else [compose(scene, brief, pool)]
            for variant, document in zip(variants, documents, strict=True):
                picture = render(document, photo, pool.cutout)
                for format in formats:
                    write_whole(out / f"{stem}{variant}.{format}", export.encode(picture, document, format))
                write_whole(out / f"{stem}{variant}.json", json.dumps(document.summary(), indent=2).encode())
            return documents[0].notes

        with services():
            load_starter_pool()
            for_each_photo(stems, work)
