"""What the measures share: held-out photos, and their analyses, cached between runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from compositor.analysis.scene import Scene
from compositor.core.coco import CocoError, CocoPhoto, read_split
from compositor.core.files import write_whole
from compositor.core.geometry import Array
from compositor.core.photo import Photo
from compositor.networks import weights
from compositor.networks.bundle import Networks
from compositor.who.manifest import Manifest

PRIOR = "baseline1"
PLACERS = ("default", "paper", PRIOR)
"""The methods that differ in where they put people. Baselines 2 and 3 use the paper's boxes."""


def seen_photos(manifest: Manifest) -> set[int]:
    """The ids of every photo that our weights were trained on, or that the pool was cut from."""
    return {entry.photo_id for entry in manifest.entries}.union(*(w.read()[1]["photos"] for w in weights.ALL))


def seed_for(method: str, number: int) -> int:
    """The paper's top 1 is seed 0. Methods that draw at random get another seed for each photo."""
    return number if method in {"default", PRIOR, "baseline2"} else 0


class EvaluationData:
    def __init__(self, coco: Path, cache: Path, manifest: Manifest, limit: int | None = None) -> None:
        self.coco, self.cache, self.networks = coco, cache, Networks()
        seen, everything = seen_photos(manifest), read_split(coco, "val")
        unseen = [photo for photo in everything if photo.id not in seen]
        if not unseen:
            raise CocoError("Every photo in val was trained on or is in the pool, so nothing can be measured.")
        self.skipped = len(everything) - len(unseen)
        self.val: list[CocoPhoto] = unseen[:limit]
        self.limit = limit
        self.ranker_version = weights.RANKER.version
        self.train = read_split(coco, "train")

    @contextmanager
    def scene(self, name: object, pixels: Callable[[], Array]) -> Iterator[Scene]:
        path = self.cache / "analyses" / f"{name}.npz"
        if path.exists():
            with path.open("rb") as file:
                scene = Scene.load(file, self.networks)
        else:
            scene = Scene.of(Photo(pixels()), self.networks)
        yield scene
        if scene.changed:
            write_whole(path, scene.dump())
