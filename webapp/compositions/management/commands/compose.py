import argparse
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from compositor import export
from compositor.analysis.scene import Scene
from compositor.compose import compose, top8
from compositor.core.document import MAX_PEOPLE, MAX_SEED, Brief
from compositor.core.files import write_whole
from compositor.core.licences import Use, allowed
from compositor.core.photo import read
from compositor.export.flat import ExportSource
from compositor.methods import METHODS
from compositor.networks.bundle import Networks
from compositor.render.picture import Renderer
from webapp.accounts.management.users import owner_named
from webapp.commands import data_set
from webapp.commands.base import PasserbyCommand, whole_number
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, overlapping, photos_in
from webapp.pool.database import DatabasePool
from webapp.pool.models import Segment
from webapp.pool.starter import load_starter_pool

_STAND_IN_WORDS = "drawn as silhouettes"
"""From the note on a picture with people whose photos could not be fetched."""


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
        brief = Brief(**{name: options[name] for name in Brief.model_fields if name in options})
        if options["top8"] and not METHODS[brief.method].ranked:
            raise CommandError(f"The method {brief.method} has no top 8. Use --method paper, or try other seeds.")
        if brief.mine and not options["user"]:
            raise CommandError("--mine needs --user.")
        batch = _Batch(out, brief, formats, options["top8"], options["user"], Networks())
        with_coco = "coco" in formats
        if with_coco:
            # Refuses, before the work, a file that cannot be added to.
            data_set.read(out)
        stems = output_stems(photos_in(photos, out), out, batch.endings, reserved=[data_set.NAME] if with_coco else [])
        done: set[str] = set()
        remade: set[str] = set()

        def work(path: Path, stem: str) -> list[str]:
            notes = []
            if not (options["resume"] and batch.is_finished(path, stem)):
                notes = batch.make(path, stem)
                remade.add(stem)
            done.add(stem)
            return notes

        with self.runtime.services():
            load_starter_pool()
            batch.pool.owner_id = getattr(owner_named(options["user"]), "pk", None)
            batch.stand_ins.update(Segment.objects.filter(silhouette=True).values_list("key", flat=True))
            try:
                for_each_photo(stems, work, overlapping())
            finally:
                if with_coco and done:
                    names = [stem + variant for stem in stems.values() if stem in done for variant in batch.variants]
                    data_set.add(out, [name + batch.picture_suffix for name in names])
                else:
                    data_set.remove(out, [stem + ending for stem in remade for ending in batch.endings])


@dataclass
class _Batch:
    """The options of one run, and the files that they give for each photo."""

    out: Path
    brief: Brief
    formats: list[str]
    top8: bool
    user: str | None
    networks: Networks
    pool: DatabasePool = field(default_factory=DatabasePool)
    stand_ins: set[str] = field(default_factory=set)
    """The keys of those in the pool who are grey shapes, for want of their photos."""

    @property
    def variants(self) -> list[str]:
        """What follows the stem in the name of each of a photo's pictures."""
        return [f"-{number}" for number in range(1, 9)] if self.top8 else [""]

    @property
    def endings(self) -> list[str]:
        """What follows the stem in the name of each of a photo's files, in the order of writing."""
        suffixes = [*map(export.suffix, self.formats), ".json"]
        return [variant + suffix for variant in self.variants for suffix in suffixes]

    @property
    def picture_suffix(self) -> str:
        """Of the file that annotations refer to."""
        return ".jpg" if "jpg" in self.formats else ".png"

    def make(self, path: Path, stem: str) -> list[str]:
        """Write a photo's files, and return the notes for the user."""
        photo = read(path)
        request = self._request(path)
        scene = Scene.of(photo, self.networks)
        documents = top8(scene, self.brief, self.pool) if self.top8 else [compose(scene, self.brief, self.pool)]
        # The last summary is removed first and written last, so that it exists only beside a whole set of files.
        (self.out / f"{stem}{self.endings[-1]}").unlink(missing_ok=True)
        for variant, document in zip(self.variants, documents, strict=True):
            name = stem + variant
            source = ExportSource(document, photo, Renderer(self.pool.cutout, MAX_PEOPLE), name + self.picture_suffix)
            for format in self.formats:
                write_whole(self.out / f"{name}{export.suffix(format)}", export.WRITERS[format](source))
            summary = {**document.summary(), "request": request}
            write_whole(self.out / f"{name}.json", json.dumps(summary, indent=2).encode())
        return documents[0].notes

    def is_finished(self, path: Path, stem: str) -> bool:
        """Whether all of a photo's files exist, answer this request, and need no replacing."""
        if not all((self.out / f"{stem}{ending}").exists() for ending in self.endings):
            return False
        try:
            request = self._request(path)
            summaries = [json.loads((self.out / f"{stem}{variant}.json").read_bytes()) for variant in self.variants]
            return all(summary["request"] == request and not self._is_outdated(summary) for summary in summaries)
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def _is_outdated(self, summary: dict[str, Any]) -> bool:
        """Whether a picture has a licence that the use rules out, or grey stand-ins whose photos may have arrived."""
        people = summary["people"]
        if any(person["licence"] not in allowed(self.brief.use) for person in people):
            return True
        has_stand_ins = any(_STAND_IN_WORDS in note for note in summary["notes"])
        return has_stand_ins and any(person["segment"] not in self.stand_ins for person in people)

    def _request(self, path: Path) -> dict[str, Any]:
        """What a summary records of how it was made."""
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        user = {"user": self.user, "mine": self.brief.mine} if self.user else {}
        return {
            **self.brief.model_dump(mode="json", exclude={"mine", "quality", "cast", "cast_list", "avoid"}),
            **user,
            "formats": sorted(self.formats),
            "photo_sha256": checksum,
        }
