"""Ordinary photos, of COCO and DoorDetect: labelled by their annotations, by patch clusters, and by a model's eye."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from compositor.core.coco import CocoPhoto
from compositor.core.document import ADULT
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
_WELL_MEASURED = 0.3
"""The weight of a photo's rulers, in upright people."""
_MAPS = ("surfaces", "trust", "traits", "scale")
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
    """Each photo, and its widest people-free strip, where the people outside still measure the rows.

    A photo that tells the scale or the sun's direction is seen once more, mirrored.
    """
    labeller = Labeller()
    for photo in photos:
        patches = features.of(photo)
        labels = _coco_labels(photo, labeller(photo, patches))
        yield Example(patches, labels, photo.id)
        strips = free_strips(photo, _NARROWEST_STRIP)[:1] if photo.people else []
        for strip in strips:
            yield Example(features.of(photo, strip), _within(labels, strip, photo), photo.id)
        if labels.rulers[:, 2].sum() > _WELL_MEASURED or not math.isnan(labels.direction):
            whole = next(iter(free_strips(photo, 0.3)), Box(0, 0, *photo.size))
            yield _mirrored_crop(photo, whole, labels, features)


def door_examples(data: Path, features: Features) -> Iterator[Example]:
    labeller = Labeller()
    boxes = dict(doors.door_boxes(data))
    seen = model_labels()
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


def _within(labels: Labels, crop: Box, photo: CocoPhoto) -> Labels:
    """The labels of a crop of their photo."""
    inward = Transform.into(crop, (1, 1))
    to_cells = Transform.between(photo.size, labels.grid)
    x, y = ((np.arange(cells) + 0.5) / cells for cells in Labels.unknown((int(crop.width), int(crop.height))).grid)
    columns = ((crop.x0 + x * crop.width) * to_cells.sx).astype(int)
    rows = ((crop.y0 + y * crop.height) * to_cells.sy).astype(int)
    maps = {name: getattr(labels, name)[np.ix_(rows, columns)] for name in _MAPS}
    zoom = photo.size[1] * inward.sy
    rulers = labels.rulers * (zoom, 1, 1) + (inward.dy, math.log(zoom), 0)
    return replace(
        labels,
        **maps | {"scale": maps["scale"] + math.log(zoom)},
        rulers=rulers[rulers[:, 0] < 1.1],
        horizon=labels.horizon * zoom + inward.dy,
    )


def _mirrored(labels: Labels) -> Labels:
    maps = {name: getattr(labels, name)[:, ::-1].copy() for name in _MAPS}
    return replace(labels, **maps, direction=math.pi - labels.direction)


def _mirrored_crop(photo: CocoPhoto, whole: Box, labels: Labels, features: Features) -> Example:
    """A mirror image of a box of the photo, with some of its top and bottom cut off, which moves the horizon."""
    top, bottom = np.random.default_rng(photo.id).uniform([0, 0.88], [0.25, 1]) * photo.size[1]
    crop = whole._replace(y0=top, y1=bottom).snapped(photo.size)
    patches = features.named(f"mirrored-{photo.id}", lambda: np.ascontiguousarray(crop.crop(photo.pixels())[:, ::-1]))
    return Example(patches, _mirrored(_within(labels, crop, photo)), photo.id)
