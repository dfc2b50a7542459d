"""How well the scene model knows the sun and the scale, against model-labelled photos that it never saw."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from compositor.analysis.ground_map import plane
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Box
from compositor.core.photo import read_srgb
from compositor.core.spots import Sampling
from compositor.methods import METHODS
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Samples, Table, estimate_with_interval
from compositor.research.scenes.model_labels import Scale, Sunlight, key_of, model_labels
from compositor.research.training.strips import strips_between

_NARROWEST_STRIP = 0.4
_FAR_OFF = 0.3
_SETS = ("test", "tune", "no_room")


def measure(data: EvaluationData) -> Table:
    """On `val`, and on the folders of a `backgrounds` folder beside the COCO one, if there is one."""
    samples: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    labels = model_labels()
    for photo in tqdm(data.val, "Reading the sun"):
        if label := labels.sunlight.get(key_of(photo.path)):
            with data.scene(photo.id, photo.pixels) as scene:
                samples["Sun or no sun: right"]["val"].append((photo.id, _sun_is_right(scene, label)))
            for strip in _without_people_or_their_shadows(photo, label):
                with data.scene_of(np.ascontiguousarray(strip.crop(photo.pixels()))) as scene:
                    samples["Sun within 45°"]["val"].append((photo.id, _sun_error(scene, label) <= 45))
    backgrounds = data.coco.resolve().parent / "backgrounds"
    paths = [path for name in _SETS for path in sorted(backgrounds.glob(f"{name}/*.jpg"))[: data.limit]]
    for path in tqdm(paths, "Reading backgrounds"):
        with data.scene_of(read_srgb(path)) as scene:
            for title, value in _of_background(scene, path):
                samples[title][path.parent.name].append((path.name, value))
    return {
        title: {name: estimate_with_interval(rows, np.mean) for name, rows in columns.items()}
        for title, columns in samples.items()
    }


def scale_error(scene: Scene, label: Scale) -> float:
    """Our adult's height over the labelled one's, less 1: the median over the photo's rulers."""
    height = scene.size[1]
    ratios = [plane(scene).height_at(ruler.foot[1] * height) / height / ruler.adult for ruler in label.rulers]
    return float(np.median(ratios)) - 1


def _of_background(scene: Scene, path: Path) -> Iterator[tuple[str, bool]]:
    if label := model_labels().sunlight.get(key_of(path)):
        yield "Sun or no sun: right", _sun_is_right(scene, label)
        if label.direction is not None:
            yield "Sun within 45°", _sun_error(scene, label) <= 45
    if scale := model_labels().scale.get(key_of(path)):
        yield "More than 30% off in scale", abs(scale_error(scene, scale)) > _FAR_OFF
    yield "Gets somebody", bool(METHODS["default"].place(scene, 1, Sampling(0)).spots)


def _sun_is_right(scene: Scene, label: Sunlight) -> bool:
    return main_light(scene).is_sunny == (label.light == "sun")


def _sun_error(scene: Scene, label: Sunlight) -> float:
    """In degrees."""
    assert label.direction is not None
    return abs((main_light(scene).direction - label.direction + 180) % 360 - 180)


def _without_people_or_their_shadows(photo: CocoPhoto, label: Sunlight) -> list[Box]:
    """The widest such strip of a photo whose sun has a labelled direction, if there is one."""
    if label.direction is None:
        return []
    reach = math.cos(math.radians(label.direction)) * (label.length or 1)
    boxes = [instance.box for instance in photo.instances if instance.category == "person"]
    taken = [b._replace(x0=b.x0 + min(reach, 0) * b.height, x1=b.x1 + max(reach, 0) * b.height) for b in boxes]
    return strips_between(taken, photo.size, _NARROWEST_STRIP)[:1]
