"""Ordinary photos, of COCO and DoorDetect: labelled by their annotations, by patch clusters, and by a model's eye."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from compositor.analysis.objects import ADULT
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Array, Box, Transform, resize, size_of
from compositor.core.photo import read_srgb
from compositor.research.scenes import doors
from compositor.research.scenes.clusters import Labeller
from compositor.research.scenes.labels import Example, Labels, one_of
from compositor.research.scenes.model_labels import key_of, model_labels
from compositor.research.scenes.rulers import rulers
from compositor.research.training.features import Features
from compositor.research.training.strips import free_strips

_NARROWEST_STRIP = 0.4
_PERSON_SPREAD = 0.1
"""Of the log height of an upright person. Other rulers are weighed against this."""
_DOOR_METRES = 2.1
_DOOR_WEIGHT = 0.3
_SEEN_WEIGHT = 0.7
"""Of a photo's model-labelled rulers together."""
_DRAWN_TRUST = 4
"""The weight of a cell inside a model-labelled polygon, against one that only its cluster labels."""
_SEATS = {"bench", "chair", "couch"}
_REGIONS = {
    "wall": "backdrop",
    **{name: name for name in ("floor", "pavement", "road", "grass", "sand", "stairs", "rails")},
    "long grass": "grass",
    "water": "backdrop",
    **dict.fromkeys(("planting", "top", "seat"), "obstacle"),
}
"""The surface of each kind of model-labelled region. Later ones are painted over earlier ones."""


def coco_examples(photos: list[CocoPhoto], features: Features) -> Iterator[Example]:
    """Each photo, and its widest people-free strip, where the people outside still measure the rows."""
    labeller = Labeller()
    for photo in photos:
        patches = features.of(photo)
        labels = _coco_labels(photo, labeller(photo, patches))
        yield Example(patches, labels, photo.id)
        for strip in free_strips(photo, _NARROWEST_STRIP)[:1] if photo.people else []:
            yield Example(features.of(photo, strip), _within(labels, strip, photo), photo.id)


def door_examples(data: Path, features: Features) -> Iterator[Example]:
    labeller, boxes, seen = Labeller(), dict(doors.door_boxes(data)), model_labels()
    for path in sorted((data / doors.FOLDER / "images").iterdir()):
        key = f"doors/{path.name}"
        if path in boxes or key in seen.regions or key in seen.scale:
            patches = features.named(f"door-{path.stem}", partial(read_srgb, path))
            labels = _with_surfaces(labeller.by_cluster(patches))
            for box in boxes.get(path, []):
                height = math.log(box.height * ADULT / _DOOR_METRES)
                labels.rulers = np.vstack([labels.rulers, (box.y1, height, _DOOR_WEIGHT / len(boxes[path]))])
                Transform.between((1, 1), labels.grid).box(box.grown(0.7)).crop(labels.scale)[:] = height
            _add_model_labels(labels, key)
            yield Example(patches, labels)


def _coco_labels(photo: CocoPhoto, surfaces: Array) -> Labels:
    labels = _with_surfaces(surfaces)
    to_grid = Transform.between(photo.size, labels.grid)
    found = [(r.foot[1], r.height, (_PERSON_SPREAD / r.spread) ** 2) for r in rulers(photo)]
    if found:
        rows, heights, weights = np.array(found).T
        # A crowd counts for little more than one clear person.
        weights /= max(weights.sum(), 1) ** 0.7
        labels.rulers = np.column_stack([rows / photo.size[1], np.log(heights / photo.size[1]), weights])
    may_be_seat = np.zeros(labels.scale.shape, bool)
    for instance in photo.instances:
        if instance.category in _SEATS:
            to_grid.box(instance.box).crop(may_be_seat)[:] = True
    labels.set_trait("seat", 0, ~may_be_seat)
    for instance in photo.instances:
        if instance.category in _SEATS and instance.segmentation and not instance.crowd:
            labels.set_trait("seat", 1, labels.share(photo.mask(instance)) > 0.6)
    _add_model_labels(labels, key_of(photo.path))
    for person in photo.people:
        body = labels.share(photo.mask(person)) > 0.6
        labels.surfaces[body] = one_of("person")
        labels.traits[body] = np.nan
        if person.is_upright:
            labels.scale[body] = math.log(person.box.height / photo.size[1])
    return labels


def _with_surfaces(by_patch: Array) -> Labels:
    """A cell at the edge of a patch may also be what the neighbouring patch is."""
    labels = Labels.on_patches(size_of(by_patch))
    labels.surfaces = resize(by_patch.astype(np.float32), labels.grid) > 0.15
    return labels


def _add_model_labels(labels: Labels, key: str) -> None:
    seen = model_labels()
    if sunlight := seen.sunlight.get(key):
        labels.sun = float(sunlight.light == "sun")
        labels.direction = math.nan if sunlight.direction is None else math.radians(sunlight.direction)
        labels.log_length = math.log(sunlight.length) if sunlight.length else math.nan
        if not labels.sun:
            labels.set_trait("shade", 0)
    if scale := seen.scale.get(key):
        labels.horizon = math.nan if scale.horizon is None else scale.horizon
        weight = _SEEN_WEIGHT / len(scale.rulers)
        labels.rulers = np.vstack([labels.rulers, *((r.foot[1], math.log(r.adult), weight) for r in scale.rulers)])
    regions = {name: _filled(polygons, labels) for name, polygons in seen.regions.get(key, {}).items()}
    for name, surface in _REGIONS.items():
        if (cells := regions.get(name)) is not None:
            labels.surfaces[cells] = one_of(surface)
            labels.trust[cells] = _DRAWN_TRUST
            for trait in ("seat", "long grass"):
                labels.set_trait(trait, float(name == trait), cells)
            if name in {"floor", "pavement", "road", "grass", "sand"}:
                labels.set_trait("glossy", 0, cells)
    if "glossy" in regions:
        labels.set_trait("glossy", 1, regions["glossy"])


def _filled(polygons: list[list[float]], labels: Labels) -> Array:
    """(rows, columns) bool: the cells that lie mostly inside these polygons."""
    canvas = np.zeros((400, 400), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(canvas, [np.rint(4 * np.reshape(polygon, (-1, 2))).astype(np.int32)], 1)
    return labels.share(canvas) > 0.6


def _within(labels: Labels, strip: Box, photo: CocoPhoto) -> Labels:
    """The labels of a full-height strip of their photo."""
    grid = Labels.unknown((int(strip.width), int(strip.height))).grid
    x, y = ((np.arange(cells) + 0.5) / cells for cells in grid)
    columns = ((strip.x0 + x * strip.width) / photo.size[0] * labels.grid[0]).astype(int)
    cells = np.ix_((y * labels.grid[1]).astype(int), columns)
    return replace(labels, **{name: getattr(labels, name)[cells] for name in ("surfaces", "trust", "traits", "scale")})
