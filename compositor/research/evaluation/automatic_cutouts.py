"""The mean Jaccard of the whole automatic cut-out, from the detector's own box to the matte."""

import numpy as np
from tqdm import tqdm

from compositor.analysis.scene import Scene
from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.people.detection import outline, people_in, with_belongings
from compositor.people.matting import matted
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Table, estimate_with_interval

STAGES = ("without belongings", "with belongings")
_LEAST_HEIGHT = 100


def measure(data: EvaluationData) -> Table:
    """On the whole, unoccluded people of `val` whom COCO's annotators outlined, mostly without their bags."""
    people = [
        (photo, person)
        for photo in data.val
        for person in photo.unobstructed_people()
        if person.outlined and person.is_whole and person.box.height >= _LEAST_HEIGHT
    ]
    if not people:
        return {}
    scores = np.array([jaccards(data, *one) for one in tqdm(people, "Cutting out")])
    photos = [photo.id for photo, _ in people]
    return {
        f"val, whole and unoccluded ({len(people)})": {
            stage: estimate_with_interval(zip(photos, column, strict=True), np.mean)
            for stage, column in zip(STAGES, scores.T, strict=True)
        }
    }


def jaccards(data: EvaluationData, photo: CocoPhoto, person: Instance) -> list[float]:
    """For each of STAGES. Someone whom the detector misses scores 0."""
    pixels, true = photo.pixels(), photo.mask(person)
    scene = Scene.of(Photo(pixels), data.networks)
    box = max(people_in(scene), key=person.box.iou, default=None)
    if box is None:
        return [0.0] * len(STAGES)

    def jaccard(window: Box, logits: Array) -> float:
        cut = matted(pixels, window, logits)
        mask = np.zeros_like(true)
        cut.box.crop(mask)[:] = cut.rgba[..., 3] > 127
        return float((mask & true).sum() / (mask | true).sum())

    body = outline(data.networks, pixels, box)
    return [jaccard(*body), jaccard(*with_belongings(scene, pixels, *body))]
