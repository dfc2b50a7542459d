"""Trains the tagger, from COCO's annotations and the model-labelled review of the starter pool."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.geometry import Array, Box
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.people.appearance import appearance
from compositor.people.cut import MIN_HEIGHT
from compositor.people.screening import reviewed
from compositor.people.tagger import CLASSES

_SPORTS = {
    **{"tennis racket": "tennis", "baseball bat": "baseball", "baseball glove": "baseball"},
    **{"skis": "snow", "snowboard": "snow", "sports ball": "field"},
}
_MIRRORED = {"left": "right", "right": "left"}
_PENALTY = 0.05


class Labelled(NamedTuple):
    """The tagger's examples: (N, F) appearance features, N sets of labels, and (N,) photo ids."""

    features: Array
    labels: list[dict[str, str]]
    """For each example, the value of each tag that is known."""
    photos: Array


def cutouts(photo: CocoPhoto) -> Iterator[tuple[Instance, Box, Array]]:
    """For each tall enough person with keypoints: them, their mask's box, and the (h, w, 4) uint8 pixels in it."""
    people = [p for p in photo.people if p.box.height >= MIN_HEIGHT and p.keypoints.any() and p.segmentation]
    pixels = photo.pixels() if people else None
    for person in people:
        mask = photo.mask(person)
        if pixels is not None and mask.any():
            box = Box.around(mask)
            yield person, box, np.dstack([box.crop(pixels), box.crop(mask) * np.uint8(255)])


def labels_of(photo: CocoPhoto, person: Instance) -> dict[str, str]:
    """The tags that COCO's annotations imply for a person. The starter pool's review overrules them."""
    labels = {"whole": "yes" if person.is_whole else "no"}
    if person.is_whole and person.has_frame:
        labels |= {"pose": person.pose, "facing": person.facing}
        things = {i.category for i in photo.instances}
        held = {i.category for i in photo.instances if i.box.overlap(person.box)}
        if sport := next((sport for thing, sport in _SPORTS.items() if thing in held), None):
            labels["activity"] = sport
        elif not things & {*_SPORTS, "frisbee", "surfboard"}:
            labels["activity"] = "everyday"
    return labels | reviewed().get(photo.key(person), {})


def labelled(photos: list[CocoPhoto], networks: Networks, mirror: bool) -> Labelled:
    """An example for each of the photos' `cutouts`. With `mirror`, a mirrored one too where the facing is known."""
    rows = []
    for photo in tqdm(photos, "Describing people"):
        for person, _, rgba in cutouts(photo):
            labels = labels_of(photo, person)
            rows.append((appearance(networks, rgba).features, labels, photo.id))
            if mirror and "facing" in labels:
                turned = labels | {"facing": _MIRRORED.get(labels["facing"], labels["facing"])}
                rows.append((appearance(networks, rgba[:, ::-1]).features, turned, photo.id))
    return Labelled(np.array([row[0] for row in rows]), [row[1] for row in rows], np.array([row[2] for row in rows]))


def fit(features: Array, labels: list[dict[str, str]]) -> dict[str, Array]:
    """The features' `mean` and `spread`, and for each tag an (F + 1, classes) logistic probe, with its bias last."""
    probes = {"mean": features.mean(0), "spread": features.std(0) + 1e-3}
    scaled = torch.tensor(np.column_stack([(features - probes["mean"]) / probes["spread"], np.full(len(labels), 10)]))
    for name, classes in CLASSES.items():
        known = [index for index, one in enumerate(labels) if name in one]
        true = torch.tensor([classes.index(labels[index][name]) for index in known], dtype=torch.long)
        probes[name] = _logistic(scaled[known].float(), true, len(classes))
        probes[name][-1] *= 10
    return probes


def _logistic(inputs: torch.Tensor, true: torch.Tensor, classes: int) -> Array:
    weight = torch.zeros(inputs.shape[1], classes, requires_grad=True)
    optimizer = torch.optim.LBFGS([weight], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = functional.cross_entropy(inputs @ weight, true) + _PENALTY * weight.square().sum()
        value.backward()
        return value

    if len(true):
        optimizer.step(loss)
    return weight.detach().numpy()


def train(photos: list[CocoPhoto], weights: Weights) -> None:
    """Train on the photos' people, and write the probes to `weights`."""
    found = labelled(photos, Networks(), mirror=True)
    weights.write(fit(found.features, found.labels), set(found.photos.tolist()), people=len(found.labels))
