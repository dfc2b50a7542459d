"""Measures from real people how much they darken the ground, and how much the light models their bodies."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import nnls
from tqdm import tqdm

from compositor.analysis.surfaces import PERSON, ground_of
from compositor.core.coco import CocoError, CocoPhoto, Instance
from compositor.core.geometry import Array, Box, Transform, pixel_grid, resize, warp
from compositor.lighting.daylight import SOFT_LENGTH
from compositor.lighting.detail import around, detail_of
from compositor.lighting.side_light import shading_slope
from compositor.networks.bundle import Networks
from compositor.networks.weights import Weights
from compositor.render.body import facing_light, footing, normals
from compositor.render.colour import luma
from compositor.render.contact import contact_shapes
from compositor.render.stage import FORESHORTENING, towards_light
from compositor.research.scenes.model_labels import key_of, model_labels
from compositor.research.training.features import Features

_HEIGHT = 160
"""Each person is resampled to this many pixels."""
_SHORTEST = 90
_CANVAS = (round(1.3 * _HEIGHT), round(1.3 * _HEIGHT))


class Sample(NamedTuple):
    """A real person on a canvas that all share, with their feet one height below its top."""

    rgba: Array
    ground: Array
    """(h, w) bool: ground that shows nobody."""
    squash: float


def train(photos: list[CocoPhoto], features: Features, weights: Weights) -> None:
    """Writes `contact` and `modelling`, for the `contact_profile` and `modelling` of a `Light`.

    Also `detail`, as `lighting.measured` describes it.
    """
    networks = Networks()
    contact = []
    detail: list[list[float]] = []
    modelling: dict[bool, list[tuple[float, float]]] = defaultdict(list)
    for photo in tqdm(photos, "Measuring people"):
        if not any(map(_is_usable, photo.people)):
            continue
        detail += _detail_rows(photo)
        found = networks.scene(features.of(photo))
        label = model_labels().sunlight.get(key_of(photo.path))
        sunny = label.light == "sun" if label else found["sun"] > 0.5
        for sample in _samples(photo, found):
            if not sunny:
                right, near = found["direction"]
                direction = math.degrees(math.atan2(near, right))
                contact += _contact_equations(sample, direction)
                modelling[False].append(_modelling(sample, direction, SOFT_LENGTH))
            elif label and label.direction is not None:
                modelling[True].append(_modelling(sample, label.direction, label.length or 1))
    if not (contact and modelling[True]):
        raise CocoError("These photos lack upright people in soft light, or in labelled sunlight.")
    tensors = {
        "contact": _solved(contact),
        "detail": np.linalg.lstsq(np.array(detail)[:, :5], np.array(detail)[:, 5:])[0],
        "modelling": np.array([max(np.divide(*np.sum(modelling[sunny], 0)), 0) for sunny in (False, True)], np.float32),
    }
    people = {"for_detail": len(detail), "in_soft_light": len(contact), "in_sun": len(modelling[True])}
    weights.write(tensors, {photo.id for photo in photos}, people=people)


def _is_usable(person: Instance) -> bool:
    return person.is_upright and person.box.height >= _SHORTEST and bool(person.segmentation)


def _samples(photo: CocoPhoto, found: dict[str, Array]) -> Iterator[Sample]:
    pixels = photo.pixels()
    bodies = [photo.mask(person).astype(np.uint8) * 255 for person in photo.people]
    chances = found["surfaces"]
    ground = (resize(ground_of(chances) + chances[..., PERSON], photo.size) > 0.6) & (np.max(bodies, 0) == 0)
    for person, body in zip(photo.people, bodies, strict=True):
        if not (_is_usable(person) and body.any()):
            continue
        box = Box.around(body)
        window = Box(box.centre[0], box.y0, box.centre[0], box.y0 + 1.3 * box.height).padded(0.65 * box.height, 0)
        onto = Transform.into(window, _CANVAS).box(Box(0, 0, *photo.size))
        colour, alpha, free = (
            warp(layer, onto, Box(0, 0, *_CANVAS), how=cv2.INTER_LINEAR)
            for layer in (pixels, body, ground * np.uint8(255))
        )
        below_horizon = box.y1 - found["horizon"] * photo.size[1]
        squash = float(np.clip(below_horizon / (math.exp(found["log_focal"]) * photo.size[1]), *FORESHORTENING))
        yield Sample(np.dstack([colour, alpha]), free > 250, squash)


def _detail_rows(photo: CocoPhoto) -> Iterator[list[float]]:
    """For each person: the `detail_of` the photo and of their surroundings, without anybody; a 1; and their own."""
    pixels = photo.pixels()
    bodies = [photo.mask(person).astype(np.uint8) for person in photo.people]
    free = cv2.dilate(np.max(bodies, 0), np.ones((9, 9))) == 0
    for person, body in zip(photo.people, bodies, strict=True):
        inside = cv2.erode(person.box.crop(body), np.ones((5, 5)), borderValue=0) > 0
        near = around(person.box)
        if _is_usable(person) and min(inside.sum(), near.crop(free).sum()) >= 100:
            seen = [*detail_of(pixels, free), *detail_of(near.crop(pixels), near.crop(free))]
            yield [*seen, 1, *detail_of(person.box.crop(pixels), inside)]


def _contact_equations(sample: Sample, direction: float) -> list[tuple[Array, Array]]:
    """The normal equations for this person's darkening, or none if too little ground shows around their feet.

    The ground's own brightness is unknown, so whatever a steady change with distance can explain is left out.
    """
    soles = np.zeros(sample.ground.shape, np.float32)
    soles[:_HEIGHT] = footing(sample.rgba[:_HEIGHT, :, 3] / np.float32(255), sample.squash).soles
    y = pixel_grid(_CANVAS)[..., 1] / _HEIGHT - 1
    near = np.abs(y + 0.02) < 0.08 + 0.3 * sample.squash
    used = near & sample.ground
    if used.sum() < 0.6 * near.sum():
        return []
    trend = np.column_stack([np.ones(used.sum()), y[used]])
    darkness = -np.log(luma(sample.rgba[used].astype(np.float32)) + 4)
    values = np.column_stack([contact_shapes(soles, _HEIGHT, sample.squash, direction)[:, used].T, darkness])
    values -= trend @ np.linalg.lstsq(trend, values)[0]
    shapes = values[:, :-1]
    darkness = values[:, -1]
    # Busy ground says little, so it counts for less.
    weight = 1 / (darkness.var() + 0.02) / len(darkness)
    return [(weight * shapes.T @ shapes, weight * shapes.T @ darkness)]


def _solved(equations: list[tuple[Array, Array]]) -> Array:
    """The least-squares weights that are not negative."""
    products, targets = (np.sum(parts, 0) for parts in zip(*equations, strict=True))
    root = np.linalg.cholesky(products).T
    return nnls(root, np.linalg.solve(root.T, targets))[0].astype(np.float32)


def _modelling(sample: Sample, direction: float, length: float) -> tuple[float, float]:
    rgba = sample.rgba[:_HEIGHT]
    surface = normals(rgba[..., 3] / np.float32(255))
    return shading_slope(rgba, facing_light(surface, towards_light(direction, length)))
