"""How well each method knows the height of a real, upright person that it cannot see, from their foot row."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from tqdm import tqdm

from compositor.analysis.ground_map import plane
from compositor.analysis.scene import Scene
from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array, Box
from compositor.correspondence.inpaint import inpaint
from compositor.networks import weights
from compositor.research.evaluation.data import PRIOR, EvaluationData
from compositor.research.evaluation.statistics import Estimate, Samples, estimate_with_interval
from compositor.research.training.erased import Erased, erase_all
from compositor.research.training.strips import free_strips
from compositor.where import paper_input
from compositor.where.paper_placer import box_at, predictions

HeightEstimator = Callable[[Scene, float], float]
"""From a scene and a foot row to a height, both as fractions of the photo's height."""
NEIGHBOURS = 3


def upright(photo: CocoPhoto) -> list[Instance]:
    return [person for person in photo.people if person.is_upright]


def estimators(train: list[CocoPhoto]) -> dict[str, HeightEstimator]:
    rows, heights = np.array(
        [(p.box.y1 / photo.size[1], p.box.height / photo.size[1]) for photo in train for p in upright(photo)]
    ).T
    curve = np.polynomial.Polynomial.fit(rows, np.log(heights), 2)
    return {"default": _by_plane, "paper": _by_paper, PRIOR: lambda _, row: float(np.exp(curve(row)))}


def on_strips(data: EvaluationData) -> dict[str, Estimate | None]:
    """The method sees only the photo's widest people-free strip.

    `val` has few such photos, so those of `train` are held out from the scene network too. The paper's network and
    the prior have seen them.
    """
    trained = set(weights.SCENE.read()[1]["photos"])
    cases = [
        (f"{photo.id}-strip", partial(_strip, photo, strips[0]), photo, upright(photo))
        for photo in [*data.val, *(photo for photo in data.train[: data.limit] if photo.id not in trained)]
        if upright(photo) and (strips := free_strips(photo))
    ]
    return _errors(data, cases, "Heights on strips")


def among_neighbours(data: EvaluationData) -> dict[str, Estimate | None]:
    """The method sees the photo with this person erased, and at least three other upright people left."""
    held_out = [
        Erased(photo, person, data.cache / "inpainted", inpaint)
        for photo in data.val
        if len(upright(photo)) > NEIGHBOURS
        for person in upright(photo)
    ]
    erase_all(held_out)
    return _errors(data, [(e.image_path.stem, e.pixels, e.photo, [e.person]) for e in held_out], "Heights among people")


def _errors(
    data: EvaluationData, cases: Sequence[tuple[str, Callable[[], Array], CocoPhoto, list[Instance]]], title: str
) -> dict[str, Estimate | None]:
    methods = estimators(data.train)
    samples: dict[str, Samples] = {name: [] for name in methods}
    for key, pixels, photo, people in tqdm(cases, title):
        with data.scene(key, pixels) as scene:
            for person in people:
                row = person.box.y1 / photo.size[1]
                height = person.box.height / photo.size[1]
                for name, estimator in methods.items():
                    samples[name].append((photo.id, abs(estimator(scene, row) / height - 1)))
    return {name: estimate_with_interval(errors, np.median) for name, errors in samples.items()}


def _strip(photo: CocoPhoto, box: Box) -> Array:
    return np.ascontiguousarray(box.crop(photo.pixels()))


def _by_plane(scene: Scene, row: float) -> float:
    return float(plane(scene).height_at(row * scene.size[1])) / scene.size[1]


def _by_paper(scene: Scene, row: float) -> float:
    """The size branch's first choice, at the likeliest location on that row."""
    width, height = scene.size
    cells = [
        paper_input.classes(Box.standing((x, row * height), 0, 0), scene.size)[0] for x in np.linspace(1, width - 1, 30)
    ]
    return box_at(scene, max(cells, key=lambda cell: predictions(scene)["locations"][cell])).height / height
