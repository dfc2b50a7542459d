"""One run of the `dataset` command: deals the photos to splits, and makes the pictures that the folder lacks."""

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from compositor.core.photo import PhotoError, read_srgb
from compositor.dataset.analyses import Analyses
from compositor.dataset.background import checksum
from compositor.dataset.folder import Folder, source_of
from compositor.dataset.labels import Given, UserLabels
from compositor.dataset.recipe import Recipe
from compositor.dataset.splits import Deal, deal
from compositor.people.regions import perceptual_hash
from compositor.who.memory import Member
from webapp.commands.errors import FATAL, explain
from webapp.datasets.orders import Order
from webapp.datasets.workshop import Workshop

_VARIANTS_AT_ONCE = 16
"""Enough to spread the cost of preparing a photo, and few enough that no export waits long behind an order."""
_READERS = 4
_NOTHING_TO_HIDE_BEHIND = (
    " Occlusion needs something with ground behind it. On open ground, start its range at 0, or use --overlap."
)


@dataclass(frozen=True)
class _Photo:
    path: Path
    stem: str
    sha256: str
    hash: str
    given: Given
    lacking: list[int]
    """The numbers of the variants to make."""


@dataclass
class Run:
    folder: Folder
    analyses: Analyses
    labels: UserLabels
    recipe: Recipe
    splits: dict[str, float]
    variants: int
    owner_id: int | None
    failures: list[Path] = field(default_factory=list)

    def make(self, stems: dict[Path, str], members: list[Member]) -> None:
        """A bad photo is reported and added to `failures`, and the rest go on."""
        earlier = self.folder.dealt()
        photos = self._read(stems, {photo: dealt.hash for photo, dealt in earlier.items()})
        dealt = deal({photo.sha256: photo.hash for photo in photos}, members, self.splits, self.recipe.seed, earlier)
        self.folder.keep_dealt(dealt.photos)
        total = len(photos) * self.variants
        lacking = sum(len(photo.lacking) for photo in photos)
        with tqdm(total=total, initial=total - lacking, unit="picture") as bar:
            workshop = Workshop(lacking)
            threads = ThreadPoolExecutor(workshop.at_once)

            def draw(photo: _Photo) -> None:
                self._reporting(photo.path, lambda: self._draw(photo, dealt, workshop, bar.update))

            try:
                with closing(workshop):
                    list(threads.map(draw, [photo for photo in photos if photo.lacking]))
            finally:
                threads.shutdown(cancel_futures=True)

    def _read(self, stems: dict[Path, str], hashes: dict[str, str | None]) -> list[_Photo]:
        """`hashes` holds those that are known already, which spares decoding their photos."""
        photos = {}

        def read(path: Path) -> None:
            sha256 = checksum(path)
            given = self.labels.of(path)
            source = source_of(sha256, given)
            numbers = range(1, self.variants + 1)
            lacking = [number for number in numbers if not self.folder.has(f"{stems[path]}-{number}", source)]
            hash = hashes.get(sha256) or perceptual_hash(read_srgb(path))
            photos[path] = _Photo(path, stems[path], sha256, hash, given, lacking)

        threads = ThreadPoolExecutor(_READERS)
        try:
            done = threads.map(lambda path: self._reporting(path, lambda: read(path)), stems)
            list(tqdm(done, "Reading", len(stems), leave=False, unit="photo", delay=1))
        finally:
            threads.shutdown(cancel_futures=True)
        return [photos[path] for path in stems if path in photos]

    def _draw(self, photo: _Photo, dealt: Deal, workshop: Workshop, advance: Callable[[int], object]) -> None:
        if photo.sha256 not in dealt.photos:
            raise PhotoError("It resembles photos in two splits, and would leak between them.")
        split = dealt.photos[photo.sha256].split
        stored = self.analyses.read(photo.sha256)
        order = Order(recipe=self.recipe, photo=photo.path.read_bytes(), photo_sha256=photo.sha256, analysis=stored)
        analysis = workshop.analysis(order)
        if analysis != stored:
            self.analyses.write(photo.sha256, analysis)
        order = order.but(analysis=analysis, given=photo.given, owner_id=self.owner_id, people=dealt.people[split])
        starts = range(0, len(photo.lacking), _VARIANTS_AT_ONCE)
        parts = [tuple(photo.lacking[start : start + _VARIANTS_AT_ONCE]) for start in starts]
        deliveries = workshop.drawn(order.model_copy(update={"numbers": numbers}) for numbers in parts)
        source = source_of(photo.sha256, photo.given)
        asked = placed = 0
        for numbers, delivery in zip(parts, deliveries, strict=True):
            for number, (jpeg, record) in zip(numbers, delivery.pictures, strict=True):
                self.folder.add(f"{photo.stem}-{number}", source, split, jpeg, record)
                asked += record.asked
                placed += len(record.credits)
            advance(len(numbers))
        if placed < asked:
            hint = _NOTHING_TO_HIDE_BEHIND if self.recipe.occlusion.low else ""
            _tell(photo.path, f"Placed {placed:,} of {asked:,}: no other place or person suits these options.{hint}")
        if photo.stem != photo.path.stem:
            _tell(photo.path, f"Written as {photo.stem}-K, since another photo has the same stem.")

    def _reporting(self, path: Path, work: Callable[[], None]) -> None:
        try:
            work()
        except (*FATAL, CancelledError):
            raise
        except Exception as error:
            self.failures.append(path)
            _tell(path, explain(error))


def _tell(path: Path, note: str) -> None:
    tqdm.write(f"{path}: {note}", sys.stderr)
