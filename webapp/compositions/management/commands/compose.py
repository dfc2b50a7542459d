import argparse
import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor import export
from compositor.analysis.scene import Scene
from compositor.compose import compose, top8
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief
from compositor.core.files import write_whole
from compositor.core.licences import Use
from compositor.core.photo import read
from compositor.export import coco
from compositor.export.flat import ExportSource
from compositor.methods import METHODS
from compositor.networks.bundle import Networks
from compositor.render.picture import Renderer
from webapp.accounts.management.users import owner_named
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, overlapping, photos_in
from webapp.pool.database import DatabasePool
from webapp.pool.starter import load_starter_pool

DATA_SET = "annotations.coco.json"


def _formats(text: str) -> list[str]:
    formats = list(dict.fromkeys(text.lower().split(",")))
    if unknown := set(formats) - set(export.WRITERS):
        raise argparse.ArgumentTypeError(f"cannot write {unknown.pop()!r}; choose from {', '.join(export.WRITERS)}")
    needs_picture = "coco" in formats and not {"jpg", "png"} & set(formats)
    return [*formats, "jpg"] if needs_picture else formats


class Command(PasserbyCommand):
    help = "Add people to photos, or to every photo in a folder. Writes STEM.jpg and STEM.json for each."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)
        parser.add_argument("-n", dest="people", type=whole_number(1, MAX_PEOPLE), required=True, metavar="N")
        parser.add_argument("--seed", type=whole_number(0, MAX_SEED), default=0, help="One seed gives one picture.")
        parser.add_argument("--method", choices=list(METHODS), default="default")
        parser.add_argument("--use", choices=[use.value for use in Use], default=Use.PERSONAL.value)
        parser.add_argument(
            "--format", dest="formats", type=_formats, default=["jpg"], metavar=",".join(export.WRITERS)
        )
        parser.add_argument("--silhouettes", action="store_true", help="Fill each person with white.")
        parser.add_argument("--user", help="Cast this user's private people too.")
        parser.add_argument("--mine", action="store_true", help="Cast only those.")
        parser.add_argument("--top8", action="store_true", help="Write the paper's top 8, as STEM-1 to STEM-8.")
        parser.add_argument("--resume", action="store_true", help="Skip photos that DIR holds finished results of.")

    def handle(self, *args: Any, photos: list[Path], out: Path, formats: list[str], **options: Any) -> None:
        brief = Brief(**{name: options[name] for name in Brief.model_fields})
        if options["top8"] and not METHODS[brief.method].ranked:
            raise CommandError(f"The method {brief.method} has no top 8. Use --method paper, or try other seeds.")
        if brief.mine and not options["user"]:
            raise CommandError("--mine needs --user.")
        variants = [f"-{number}" for number in range(1, 9)] if options["top8"] else [""]
        suffixes = [*map(export.suffix, formats), ".json"]
        endings = [variant + suffix for variant in variants for suffix in suffixes]
        stems = output_stems(photos_in(photos, out), out, endings, reserved=[DATA_SET] * ("coco" in formats))
        picture = ".png" if "jpg" not in formats else ".jpg"
        out.mkdir(parents=True, exist_ok=True)

        networks, pool = Networks(), DatabasePool()
        done: set[str] = set()

        def request(path: Path) -> dict[str, Any]:
            with path.open("rb") as file:
                checksum = hashlib.file_digest(file, "sha256").hexdigest()
            user = {"user": options["user"], "mine": brief.mine} if options["user"] else {}
            return {
                **brief.model_dump(mode="json", exclude={"mine"}),
                **user,
                "formats": sorted(formats),
                "photo_sha256": checksum,
            }

        def is_finished(path: Path, stem: str) -> bool:
            with suppress(OSError, ValueError, KeyError, TypeError):
                recorded = json.loads((out / f"{stem}{endings[-1]}").read_bytes())["request"]
                return all((out / f"{stem}{ending}").exists() for ending in endings) and recorded == request(path)
            return False

        def make(path: Path, stem: str) -> list[str]:
            photo, asked = read(path), request(path)
            scene = Scene.of(photo, networks)
            documents = top8(scene, brief, pool) if options["top8"] else [compose(scene, brief, pool)]
            # The last summary is removed first and written last, so that it vouches for the other files.
            (out / f"{stem}{endings[-1]}").unlink(missing_ok=True)
            for variant, document in zip(variants, documents, strict=True):
                work = ExportSource(document, photo, Renderer(pool.cutout, MAX_PEOPLE), stem + variant + picture)
                for format in formats:
                    write_whole(out / f"{stem}{variant}{export.suffix(format)}", export.WRITERS[format](work))
                summary = {**document.summary(), "request": asked}
                write_whole(out / f"{stem}{variant}.json", json.dumps(summary, indent=2).encode())
            return documents[0].notes

        def work(path: Path, stem: str) -> list[str]:
            notes = [] if options["resume"] and is_finished(path, stem) else make(path, stem)
            done.add(stem)
            return notes

        with self.runtime.services():
            load_starter_pool()
            pool.owner_id = getattr(owner_named(options["user"]), "pk", None)
            try:
                for_each_photo(stems, work, overlapping())
            finally:
                if "coco" in formats and done:
                    names = (stem + variant for stem in stems.values() if stem in done for variant in variants)
                    sets = ((name + picture, (out / f"{name}{export.suffix('coco')}").read_bytes()) for name in names)
                    write_whole(out / DATA_SET, coco.merge(sets))
