"""What the measures share: held-out photos, and their analyses, cached between runs."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from compositor.analysis.scene import Scene
from compositor.assets import ASSETS
from compositor.core.coco import CocoError, CocoPhoto, read_split
from compositor.core.files import write_whole
from compositor.core.geometry import Array
from compositor.core.photo import Photo
from compositor.networks import weights
from compositor.networks.bundle import Networks
from compositor.who.manifest import Manifest
from compositor.who.sources import COCO

PRIOR = "baseline1"
PLACERS = ("default", "paper", PRIOR)
"""The methods that differ in where they put people. Baselines 2 and 3 use the paper's boxes."""
COLUMNS = {"default": "default", "paper": "paper", PRIOR: "prior", "true": "true boxes"}
"""The heading of each column of the table of methods."""


def picture_labels() -> dict[str, list[Any]]:
    """Three lists, of which the last two are model-labelled.

    `unseen`: the ids of val photos that no tuning used. `no_room`: the names of photos with no room for an adult.
    `badly_erased`: the keys of people in val whose erasing leaves a hand or a racket, or breaks a railing or a net.
    """
    return json.loads((ASSETS / "labels" / "picture_review.json").read_bytes())


def seen_photos(manifest: Manifest) -> set[int]:
    """The ids of every COCO photo that our weights were trained on, or that the pool was cut from."""
    in_pool = {entry.photo_id for entry in manifest.entries if entry.collection == COCO.name}
    return in_pool.union(*(w.read()[1]["photos"] for w in weights.ALL))


def seed_for(method: str, number: int) -> int:
    """The paper's top 1 is seed 0. Methods that draw at random get another seed for each photo."""
    return number if method in {"default", PRIOR, "baseline2"} else 0


class EvaluationData:
    """The photos of `val` that nothing was trained on (at most `limit`), those of `train`, and the networks."""

    def __init__(self, coco: Path, cache: Path, manifest: Manifest, limit: int | None = None) -> None:
        self.coco = coco
        self.cache = cache
        self.networks = Networks()
        seen = seen_photos(manifest)
        everything = read_split(coco, "val")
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
        """The scene cached under this name, or a new one from `pixels()`. What the caller computes on it is saved."""
        path = self.cache / "analyses" / f"{name}.npz"
        if path.exists():
            with path.open("rb") as file:
                scene = Scene.load(file, self.networks)
        else:
            scene = Scene.of(Photo(pixels()), self.networks)
        yield scene
        if scene.changed:
            write_whole(path, scene.dump())

    def scene_of(self, pixels: Array) -> AbstractContextManager[Scene]:
        """As `scene`, cached by the (H, W, 3) uint8 sRGB pixels themselves."""
        digest = hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
        return self.scene(digest[:16], lambda: pixels)
