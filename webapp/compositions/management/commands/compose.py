import io
import json
from concurrent.futures import Executor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from compositor import export
from compositor.analysis.scene import NeedsNetworksError, Scene
from compositor.core.files import whole_file, write_whole
from compositor.core.licences import allowed
from compositor.core.photo import Photo, read
from compositor.editing.context import analysed
from compositor.editing.order import Workspace, fulfil
from compositor.export.source import ExportSource
from compositor.networks.bundle import Networks
from compositor.render.picture import Renderer
from webapp.accounts.management.users import owner_named
from webapp.commands import data_set
from webapp.commands.base import PasserbyCommand
from webapp.commands.batch import add_batch_arguments, for_each_photo, output_stems, overlapping, photos_in
from webapp.compositions.management.options import Orders, add_options
from webapp.pool.database import DatabasePool
from webapp.pool.models import Segment
from webapp.pool.starter import load_starter_pool
from webapp.processes import drawing_processes

_STAND_IN_WORDS = "drawn as silhouettes"
"""From the note on a picture with people whose photos could not be fetched."""


class Command(PasserbyCommand):
    help = "Add people to photos, or to every photo in a folder. Writes STEM.jpg and STEM.json for each."

    def add_arguments(self, parser: CommandParser) -> None:
        add_batch_arguments(parser)
        add_options(parser)

    def handle(self, *args: Any, photos: list[Path], out: Path, formats: list[str], **options: Any) -> None:
        orders = Orders.of(options)
        batch = _Batch(out, orders, formats, options["user"])
        networks = Networks()
        with_coco = "coco" in formats
        if with_coco:
            # Refuses, before the work, a file that cannot be added to.
            data_set.read(out)
        found = photos_in(photos, out)
        passes = {path.resolve() for photo in found for path in orders.passes(photo)}
        # A folder of renders may hold their passes too. A render with layers may be its own depth pass.
        only_passes = {p.resolve() for photo in found for p in orders.passes(photo) if p.resolve() != photo.resolve()}
        found = [photo for photo in found if photo in photos or photo.resolve() not in only_passes]
        reserved = [data_set.NAME] if with_coco else []
        stems = output_stems(found, out, batch.endings, reserved, other_inputs=[*passes, *orders.lists])
        done: set[str] = set()
        remade: set[str] = set()

        def work(path: Path, stem: str) -> list[str]:
            notes = []
            if not (options["resume"] and batch.is_finished(path, stem)):
                notes = batch.make(path, stem, networks, processes)
                remade.add(stem)
            done.add(stem)
            return notes

        with self.runtime.services():
            load_starter_pool()
            batch.pool.owner_id = getattr(owner_named(options["user"]), "pk", None)
            batch.stand_ins.update(Segment.objects.filter(silhouette=True).values_list("key", flat=True))
            # Beside a GPU the networks are quick, and threads would wait for each other's Python.
            processes = drawing_processes(len(stems)) if overlapping() > 2 else None
            try:
                with processes or nullcontext():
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
    orders: Orders
    formats: list[str]
    user: str | None
    pool: DatabasePool = field(default_factory=DatabasePool)
    stand_ins: set[str] = field(default_factory=set)
    """The keys of those in the pool who are grey shapes, for want of their photos."""

    @property
    def variants(self) -> list[str]:
        """What follows the stem in the name of each of a photo's pictures."""
        return [f"-{number}" for number in range(1, 9)] if self.orders.common.top8 else [""]

    @property
    def endings(self) -> list[str]:
        """What follows the stem in the name of each of a photo's files, in the order of writing."""
        suffixes = [*map(export.suffix, self.formats), ".json"]
        return [variant + suffix for variant in self.variants for suffix in suffixes]

    @property
    def picture_suffix(self) -> str:
        """Of the file that annotations refer to."""
        return ".jpg" if "jpg" in self.formats else ".png"

    def make(self, path: Path, stem: str, networks: Networks, processes: Executor | None) -> list[str]:
        """Write a photo's files, and return the notes for the user. `processes` do what needs no network."""
        photo = read(path)
        scene = Scene.of(photo, networks)
        if processes:
            with suppress(NeedsNetworksError):
                return processes.submit(self._make_from, path, stem, analysed(scene).dump()).result()
        return self._make(path, stem, photo, scene)

    def _make_from(self, path: Path, stem: str, analysis: bytes) -> list[str]:
        return self._make(path, stem, read(path), Scene.load(io.BytesIO(analysis), None))

    def _make(self, path: Path, stem: str, photo: Photo, scene: Scene) -> list[str]:
        order = self.orders.for_photo(path, photo.size)
        request = self._request(path)
        workspace = Workspace(self.pool)
        documents = fulfil(order, photo, scene, workspace)
        # The last summary is removed first and written last, so that it exists only beside a whole set of files.
        (self.out / f"{stem}{self.endings[-1]}").unlink(missing_ok=True)
        for variant, document in zip(self.variants, documents, strict=True):
            name = stem + variant
            renderer = Renderer(workspace.cutout)
            source = ExportSource(document, photo, renderer, name + self.picture_suffix)
            for format in self.formats:
                with whole_file(self.out / f"{name}{export.suffix(format)}") as file:
                    export.write(format, source, file)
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
        if any(person["licence"] not in allowed(self.orders.common.brief.use) for person in people):
            return True
        has_stand_ins = any(_STAND_IN_WORDS in note for note in summary["notes"])
        return has_stand_ins and any(person["segment"] not in self.stand_ins for person in people)

    def _request(self, path: Path) -> dict[str, Any]:
        """What a summary records of how it was made."""
        user = {"user": self.user, "mine": self.orders.common.brief.mine} if self.user else {}
        return {**self.orders.record(path), **user, "formats": sorted(self.formats)}
