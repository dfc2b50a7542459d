"""Finished pictures: the contact sheet, the heatmaps, and the blind review for visible defects."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.assets import ASSETS
from compositor.compose import compose
from compositor.core.document import Brief, Document
from compositor.core.files import write_whole
from compositor.core.geometry import Array, Box, Transform, resize
from compositor.core.photo import Photo, read_srgb, shrunk
from compositor.export.flat import preview
from compositor.methods import METHODS
from compositor.networks.classes import GRID
from compositor.render.picture import Renderer
from compositor.research.evaluation.data import EvaluationData, seed_for
from compositor.research.evaluation.footing import PEOPLE
from compositor.research.evaluation.statistics import Estimate, Samples, estimate_with_interval, ratio_of_sums
from compositor.where.paper_placer import predictions
from compositor.where.room import TIGHT, room
from compositor.who.pool import Pool

REVIEWED = ("default", "paper")
REVIEW = ASSETS / "labels" / "picture_review.json"
"""Model-labelled: `unseen` val photos, the photos with `no_room`, and the `defects` of each picture by fingerprint."""
_THUMBNAIL = 320


def fingerprint(name: str, document: Document) -> str:
    """Names a picture without giving its method away. It changes with who stands where."""
    cast = [(p.segment, [round(50 * edge / document.height) for edge in p.box]) for p in document.people]
    return hashlib.sha256(repr((name, cast, document.light is None)).encode()).hexdigest()[:10]


@dataclass
class Pictures:
    sheet: list[dict[str, Array]] = field(default_factory=list)
    """For each scene, every method's picture."""
    heatmaps: list[tuple[Array, dict[str, Array]]] = field(default_factory=list)
    samples: dict[str, dict[str, Samples]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    unreviewed: int = 0

    @classmethod
    def make(cls, data: EvaluationData, pool: Pool, scenes: list[Path], others: list[Path], folder: Path) -> "Pictures":
        """Compose on each photo, and write the pictures to be reviewed into `folder`, named by fingerprint alone."""
        pictures, review, renderer = cls(), json.loads(REVIEW.read_bytes()), Renderer(pool.cutout)
        unseen = [photo.path for photo in data.val if photo.id in review["unseen"]]
        for path in tqdm([*scenes, *others, *unseen], "Composing"):
            photo, digest = Photo(read_srgb(path)), hashlib.sha256(path.read_bytes()).hexdigest()[:12]
            thumbnails, small = {}, shrunk(photo, _THUMBNAIL)
            with data.scene(digest, partial(np.asarray, photo.pixels)) as scene:
                for name in METHODS if path in scenes else REVIEWED:
                    seed = seed_for(name, int(digest[:7], 16))
                    document = compose(scene, Brief(people=PEOPLE, method=name, seed=seed), pool)
                    thumbnails[name] = renderer.render(document.resized(small.size), small).pixels
                    if name in REVIEWED:
                        mark = fingerprint(digest, document)
                        if document.people:
                            write_whole(folder / f"{mark}.jpg", preview(document, photo, renderer))
                        group = "unseen" if path in unseen else "familiar"
                        has_room = path.name not in review["no_room"]
                        pictures._score(digest, document, group, has_room, review["defects"].get(mark))
                if path in scenes:
                    pictures.sheet.append(thumbnails)
                    pictures.heatmaps.append((scene.view, _heatmaps(scene)))
        return pictures

    def figures(self) -> dict[str, dict[str, Estimate | None]]:
        statistic = {"placed": ratio_of_sums, "height_placed": np.median, "tallest_placed": np.median}
        return {
            key: {name: estimate_with_interval(rows, statistic.get(key, np.mean)) for name, rows in methods.items()}  # type: ignore[arg-type]
            for key, methods in self.samples.items()
        }

    def _score(self, photo: str, document: Document, group: str, has_room: bool, defects: list[str] | None) -> None:
        def add(key: str, value: object) -> None:
            self.samples[key][document.brief.method].append((photo, value))

        heights = [person.height / document.height for person in document.people]
        if has_room:
            add("placed", (len(heights), PEOPLE))
        if not heights:
            return
        for height in heights:
            add("height_placed", height)
        add("tallest_placed", max(heights))
        add("someone_prominent", max(heights) >= 0.15)
        if defects is None:
            self.unreviewed += 1
        else:
            add(f"flawless_{group}", not defects)


def _heatmaps(scene: Scene) -> dict[str, Array]:
    side = 30 * GRID
    square = resize(predictions(scene)["locations"].reshape(GRID, GRID), (side, side))
    ground_map = map_ground(scene)
    return {
        "paper": Transform.to_square(scene.size, side).box(Box(0, 0, *scene.size)).crop(square),
        "default": ground_map.ground * np.where(room(ground_map, TIGHT), 1, 0.35),
    }
