"""Boxes from the paper's network, and from the distribution of true boxes (its baseline 1)."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from compositor.analysis.scene import Arrays, Scene
from compositor.core.geometry import Array, Box, Size, Transform
from compositor.core.spots import Sampling, Spot
from compositor.networks import weights
from compositor.where import paper_input
from compositor.where.layout import UNCONSTRAINED, Constraints, Layout

_DRAWS = 500
"""How many true boxes baseline 1 tries."""


def predictions(scene: Scene) -> Arrays:
    """`locations` and `sizes`, as `BoxNetwork.predict` gives them."""

    def predict() -> Arrays:
        locations, sizes = scene.networks.paper_boxes(paper_input.network_input(scene.view, scene.objects))
        return {"locations": locations, "sizes": sizes}

    return scene.once("paper", weights.PAPER.version, predict)


def box_at(scene: Scene, location: int, rank: int = 0) -> Box:
    """The box at a location class with its likeliest size (`rank` 0), its second likeliest (1), and so on."""
    return paper_input.box_of(location, np.argsort(-predictions(scene)["sizes"][location])[rank], scene.size)


def place_predicted(scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED) -> Layout:
    """Seed 0 takes the likeliest locations in order. Any other seed samples from the same distribution."""
    scores = np.log(predictions(scene)["locations"] + 1e-12)
    if sampling.seed:
        scores = scores + sampling.random(0).gumbel(size=scores.shape)
    boxes = [box_at(scene, location, sampling.size) for location in np.argsort(-scores)]
    return _without_overlap(list(_permitted(boxes, scene.size, constraints))[sampling.location :], count, constraints)


def place_from_prior(scene: Scene, count: int, sampling: Sampling, constraints: Constraints = UNCONSTRAINED) -> Layout:
    """Draws boxes at random from `true_boxes`. Uses the photo's shape, and none of its pixels."""
    to_view = Transform.to_square(scene.size, 1).inverse
    boxes = (to_view.box(Box(*unit)) for unit in sampling.random(0).choice(true_boxes(), _DRAWS))
    return _without_overlap(_permitted(boxes, scene.size, constraints), count, constraints)


@cache
def true_boxes() -> Array:
    """(N, 4): the boxes that the network was trained on, in the padded unit square."""
    return np.array(weights.PAPER.read()[1]["boxes"])


def _permitted(boxes: Iterable[Box], size: Size, constraints: Constraints) -> Iterable[Box]:
    """The boxes whose standing point is inside the photo, at a place that the user allows."""
    permitted = constraints.permitted(size)
    return (box for box in boxes if Box(*box.foot, *box.foot).padded(0.01, 0.01).crop(permitted).any())


def _without_overlap(boxes: Iterable[Box], count: int, constraints: Constraints) -> Layout:
    chosen: list[Box] = []
    for box in boxes:
        if len(chosen) < count and all(box.overlap(other) < 1 for other in (*chosen, *constraints.people)):
            chosen.append(box)
    return Layout([Spot(box) for box in chosen], "other boxes would overlap these.")
