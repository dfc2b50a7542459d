"""How likely the paper's network finds the true box of an erased person, against priors that see no pixels."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Size
from compositor.networks.classes import GRID
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Estimate, Table, estimate_with_interval
from compositor.research.training.box_prior import box_row, location_masses, size_masses
from compositor.research.training.erased import paper_examples, prepare
from compositor.where.paper_input import classes, network_input

Network = Callable[[Array], list[Array]]
"""As `Networks.paper_boxes`."""

PAPER = "paper"
PRIOR = "prior"
SHAPED_PRIOR = "prior that knows the photo's shape"
_FOLDS = 5
_LOCATION_SPREADS = (0.02, 0.03, 0.04, 0.06, 0.09)
_NEIGHBOUR_SPREADS = (0.02, 0.03, 0.05, 0.08, 0.12, 0.18)
_SIZE_SPREADS = (0.08, 0.12, 0.18, 0.27)
_UNIFORM = 0.002
"""The share of a prior that is spread over all classes, so that none is impossible. By eye."""


class People(NamedTuple):
    """N people who pass the paper's filters."""

    photos: Array
    """(N,) ids."""
    rows: Array
    """(N, 4), as `box_row` gives them."""
    frames: Array
    """(N, 2): the photo's width and height, as fractions of the padded square's side."""
    classes: Array
    """(N, 2): of location and of size."""

    @classmethod
    def of(cls, photos: list[CocoPhoto]) -> "People":
        found = [(photo, person) for photo in photos for person in photo.unobstructed_people()]
        return cls(
            np.array([photo.id for photo, _ in found], int),
            np.reshape([box_row(person.box, photo.size) for photo, person in found], (-1, 4)),
            np.reshape([_frame(photo.size) for photo, _ in found], (-1, 2)),
            np.reshape([classes(person.box, photo.size) for photo, person in found], (-1, 2)).astype(int),
        )

    def where(self, chosen: Array) -> "People":
        return People(*(values[chosen] for values in self))

    def rows_in(self, frame: Array) -> Array:
        """The rows, with each photo stretched to a frame. People scale with its height, and keep their proportions."""
        stretch = frame / self.frames
        return np.hstack([0.5 + (self.rows[:, :2] - 0.5) * stretch, self.rows[:, 2:] * stretch[:, 1:]])


class Spreads(NamedTuple):
    """A prior's bandwidths."""

    location: float
    neighbour: float
    """How far from its own location a box still informs P(size | location)."""
    size: float


def measure(data: EvaluationData, others: Mapping[str, Network] | None = None) -> Table:
    """Mean log-likelihoods on `val` in nats, higher being better, and the network's gain over each prior.

    `others` are further box networks to measure, by name.
    """
    train = People.of(data.train)
    val = People.of(data.val)
    if not len(train.rows) or not len(val.rows):
        return {}
    spreads = cross_validated(train)
    found = _of_networks(data, {PAPER: data.networks.paper_boxes, **(others or {})}, val)
    found[PRIOR] = of_prior(train.rows, spreads, val.classes)
    found[SHAPED_PRIOR] = np.concatenate(
        [
            of_prior(train.rows_in(frame), spreads, true[None])
            for frame, true in zip(val.frames, val.classes, strict=True)
        ]
    )
    for prior in (PRIOR, SHAPED_PRIOR):
        found[f"{PAPER}, less the {prior}"] = found[PAPER] - found[prior]
    return {name: _means(val.photos, values) for name, values in found.items()}


def of_prior(rows: Array, spreads: Spreads, true: Array) -> Array:
    """(N, 2): log P(location) and log P(size | location) of (N, 2) classes, from (M, 4) boxes, mirrored too."""
    rows = np.concatenate([rows, rows * [-1, 1, 1, 1] + [1, 0, 0, 0]])
    locations = location_masses(rows, spreads.location).mean(0)
    sizes = (location_masses(rows, spreads.neighbour) + 1e-12).T @ size_masses(rows, spreads.size)
    sizes /= sizes.sum(1, keepdims=True)
    probabilities = np.column_stack([locations[true[:, 0]], sizes[true[:, 0], true[:, 1]]])
    return np.log((1 - _UNIFORM) * probabilities + _UNIFORM / GRID**2)


def cross_validated(people: People) -> Spreads:
    """The bandwidths under which each fold of photos is likeliest, given the other folds."""
    folds = np.unique(people.photos, return_inverse=True)[1] % _FOLDS
    pairs = [(people.where(folds != fold), people.where(folds == fold)) for fold in np.unique(folds)]

    def likelihood(spreads: Spreads) -> float:
        return sum(of_prior(known.rows, spreads, new.classes).sum() for known, new in pairs if len(known.rows))

    # The likelihood of the location depends on the first bandwidth alone, and that of the size on the other two.
    best = max((Spreads(spread, 0.1, 0.1) for spread in _LOCATION_SPREADS), key=likelihood)
    return max((Spreads(best.location, *pair) for pair in product(_NEIGHBOUR_SPREADS, _SIZE_SPREADS)), key=likelihood)


def _of_networks(data: EvaluationData, networks: Mapping[str, Network], val: People) -> dict[str, Array]:
    """For each network, (N, 2) log-likelihoods as `of_prior` gives them."""
    examples = paper_examples(data.val, data.cache / "inpainted")
    prepare(examples, data.networks.detr)
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in networks}
    for example, (location, size) in zip(tqdm(examples, "Likelihood of true boxes"), val.classes, strict=True):
        inputs = network_input(example.pixels(), example.objects())
        for name, network in networks.items():
            locations, sizes = network(inputs)
            found[name].append((locations[location], sizes[location, size]))
    return {name: np.log(np.array(pairs, float) + np.finfo(np.float32).tiny) for name, pairs in found.items()}


def _means(photos: Array, values: Array) -> dict[str, Estimate | None]:
    columns = {"location": values[:, 0], "size, given location": values[:, 1], "both": values.sum(1)}
    return {name: estimate_with_interval(zip(photos, each, strict=True), np.mean) for name, each in columns.items()}


def _frame(size: Size) -> tuple[float, float]:
    return size[0] / max(size), size[1] / max(size)
