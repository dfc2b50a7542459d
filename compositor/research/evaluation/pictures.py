"""Finished pictures: how many people are placed and how tall, a contact sheet, and location heatmaps."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.compose import compose
from compositor.core.document import Brief, Document
from compositor.core.geometry import Array, Box, Transform, resize
from compositor.core.photo import Photo, read_srgb, shrunk
from compositor.methods import METHODS
from compositor.networks.classes import GRID
from compositor.render.picture import Renderer
from compositor.research.evaluation.data import EvaluationData, picture_labels, seed_for
from compositor.research.evaluation.footing import PEOPLE
from compositor.research.evaluation.statistics import Estimate, Samples, estimate_with_interval, ratio_of_sums
from compositor.where.paper_placer import predictions
from compositor.where.room import TIGHT, room
from compositor.who.pool import Pool

MEASURED = ("default", "paper")
PROMINENT = 0.15
"""The height from which a person is easy to notice, as a fraction of the photo's. By eye."""
_THUMBNAIL = 320


@dataclass
class Pictures:
    sheet: list[dict[str, Array]] = field(default_factory=list)
    """For each scene, a thumbnail of every method's picture."""
    heatmaps: list[tuple[Array, dict[str, Array]]] = field(default_factory=list)
    """For each scene, its pixels and where each method would put people."""
    samples: dict[str, dict[str, Samples]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    @classmethod
    def make(cls, data: EvaluationData, pool: Pool, scenes: list[Path], others: list[Path]) -> "Pictures":
        """Compose on `scenes`, `others` and the unseen val photos. Only `scenes` get thumbnails and heatmaps."""
        pictures = cls()
        labels = picture_labels()
        renderer = Renderer(pool.cutout)
        unseen = [photo.path for photo in data.val if photo.id in labels["unseen"]]
        for path in tqdm([*scenes, *others, *unseen], "Composing"):
            photo = Photo(read_srgb(path))
            digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
            with data.scene(digest, partial(np.asarray, photo.pixels)) as scene:
                documents = {}
                for name in METHODS if path in scenes else MEASURED:
                    brief = Brief(people=PEOPLE, method=name, seed=seed_for(name, int(digest[:7], 16)))
                    documents[name] = compose(scene, brief, pool)
                for name in MEASURED:
                    pictures._record(digest, documents[name], has_room=path.name not in labels["no_room"])
                if path in scenes:
                    small = shrunk(photo, _THUMBNAIL)
                    pictures.sheet.append(
                        {name: renderer.render(d.resized(small.size), small).pixels for name, d in documents.items()}
                    )
                    pictures.heatmaps.append((scene.view, _heatmaps(scene)))
        return pictures

    def figures(self) -> dict[str, dict[str, Estimate | None]]:
        statistic = {"placed": ratio_of_sums, "height_placed": np.median, "tallest_placed": np.median}
        return {
            key: {name: estimate_with_interval(rows, statistic.get(key, np.mean)) for name, rows in methods.items()}  # type: ignore[arg-type]
            for key, methods in self.samples.items()
        }

    def _record(self, photo: str, document: Document, has_room: bool) -> None:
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
        add("someone_prominent", max(heights) >= PROMINENT)


def _heatmaps(scene: Scene) -> dict[str, Array]:
    """For each method, a grid that spans the photo. Ground with no room for a person is dimmed."""
    side = 30 * GRID
    square = resize(predictions(scene)["locations"].reshape(GRID, GRID), (side, side))
    ground_map = map_ground(scene)
    return {
        "paper": Transform.to_square(scene.size, side).box(Box(0, 0, *scene.size)).crop(square),
        "default": ground_map.ground * np.where(room(ground_map, TIGHT), 1, 0.35),
    }
