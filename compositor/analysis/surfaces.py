"""What each part of a photo is: a kind of ground, an obstacle, backdrop, a person or rails."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from compositor.analysis.prediction import prediction
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, Transform, size_of
from compositor.networks.classes import GROUNDS, SURFACES

PAVEMENT, ROAD, GRASS = map(SURFACES.index, ("pavement", "road", "grass"))
STAIRS, OBSTACLE, BACKDROP = map(SURFACES.index, ("stairs", "obstacle", "backdrop"))
PERSON, RAILS = map(SURFACES.index, ("person", "rails"))

_COCO_PERSON = 1
_TOUCHED = 0.2
"""Somebody whose box has less IoU than this with every erasure is still there. By eye."""
_PART_PERSON = 0.1
"""A cell with more probability of a person than this shows some of one. By eye."""
_ROW_COST = 10
"""A step between rows counts as this many between columns, so that an erased cell is filled from its own row."""


def surfaces(scene: Scene) -> Array:
    """(rows, columns, len(SURFACES)) probabilities, on a grid that spans the photo."""
    return prediction(scene)["surfaces"]


def surfaces_without(scene: Scene, erased: Sequence[Box]) -> Array:
    """`surfaces`, as if the people erased in these boxes of the view had never been there.

    Each cell of such a person takes the surface of the nearest cell on its row that shows nobody.
    """
    chances = surfaces(scene).copy()
    if not erased:
        return chances
    to_grid = Transform.between(scene.size, size_of(chances))
    kept = np.zeros(chances.shape[:2], bool)
    for *corners, category, _ in scene.objects.tolist():
        if category == _COCO_PERSON and all(hole.iou(Box(*corners)) < _TOUCHED for hole in erased):
            to_grid.box(Box(*corners)).crop(kept)[:] = True
    gone = np.zeros_like(kept)
    for hole in erased:
        to_grid.box(hole).crop(gone)[:] = True
    gone &= (chances[..., PERSON] > _PART_PERSON) & ~kept
    if gone.all():
        return chances
    rows, columns = distance_transform_edt(gone, (_ROW_COST, 1), return_distances=False, return_indices=True)
    return chances[rows, columns]


def ground_of(chances: Array) -> Array:
    """From (..., len(SURFACES)) probabilities to (...): the probability of any kind of ground."""
    return chances[..., : len(GROUNDS)].sum(-1).clip(0, 1)


def grounds_around(scene: Scene, box: Box) -> dict[str, float]:
    """For each of GROUNDS, its share of the ground around the feet of someone in this box of the view."""
    chances = surfaces(scene)[..., : len(GROUNDS)]
    around = Box(*box.foot, *box.foot).padded(box.height, box.height / 3)
    kinds = Transform.between(scene.size, size_of(chances)).box(around).crop(chances).sum((0, 1)) + 1e-6
    return dict(zip(GROUNDS, (kinds / kinds.sum()).tolist(), strict=True))
