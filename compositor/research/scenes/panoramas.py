"""Perspective views of Poly Haven's HDR panoramas, whose camera and main light are known exactly."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from compositor.core.geometry import Array
from compositor.research.scenes.labels import Example, Labels, as_photographed, cached_example
from compositor.research.scenes.pinhole import Pinhole
from compositor.research.training.features import Features

_VIEWS = 12
_LEFT_OUT = ("puresky", "studio_small", "circus")
"""These show no place where anybody would take a photo."""
_DIRECTED = 0.25
"""Light has a main direction if its level part, summed as vectors, is this share of all the light. By eye."""


def examples(data: Path, features: Features) -> Iterator[Example]:
    files = {path.name: path for path in data.glob("*/hdri/*_1k.hdr") if not any(n in path.name for n in _LEFT_OUT)}
    for number, (_, path) in enumerate(sorted(files.items())):
        for view in range(_VIEWS):
            make = partial(_view, path, np.random.default_rng([number, view]))
            yield cached_example(features, f"panorama-{path.stem}-{view}", make)


def _view(path: Path, random: np.random.Generator) -> tuple[Array, Labels]:
    radiance = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]
    radiance = np.roll(radiance[:, :: random.choice([-1, 1])], random.integers(radiance.shape[1]), 1)
    size = ((504, 378), (546, 350), (378, 504))[random.choice(3, p=[0.45, 0.4, 0.15])]
    camera = Pinhole(
        size,
        focal=max(size) * random.uniform(0.38, 0.8),
        pitch=random.normal(0.03, random.choice([0.03, 0.16])),
        roll=random.normal(0, random.choice([0.008, 0.06])),
        shift=random.normal(0, 0.06) * size[1],
    )
    x, y, z = np.moveaxis(camera.rays(), -1, 0)
    columns = (np.arctan2(x, z) / math.tau + 0.5) * radiance.shape[1] - 0.5
    rows = (0.5 - np.arctan2(y, np.hypot(x, z)) / math.pi) * len(radiance) - 0.5
    encoded = (radiance / np.median(cv2.remap(radiance, columns, rows, cv2.INTER_NEAREST)) * 0.25).clip(0, 1) ** 0.45
    pixels = cv2.remap((encoded * 255).astype(np.uint8), columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    labels = Labels.unknown(size)
    labels.set_camera(camera)
    labels.direction = _shadow_direction(radiance.mean(-1))
    return as_photographed(pixels, random), labels


def _shadow_direction(brightness: Array) -> float:
    """For an equirectangular (H, W) map whose middle column the camera faces; NaN if light comes from all around."""
    latitude = (0.5 - (np.arange(len(brightness)) + 0.5) / len(brightness))[:, None] * math.pi
    longitude = ((np.arange(brightness.shape[1]) + 0.5) / brightness.shape[1] - 0.5) * math.tau
    light = brightness * np.cos(latitude)
    right, ahead = ((light * np.cos(latitude) * part).sum() for part in (np.sin(longitude), np.cos(longitude)))
    return math.atan2(ahead, -right) if math.hypot(right, ahead) > _DIRECTED * light.sum() else math.nan
