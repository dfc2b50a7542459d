"""Rooms of NYU Depth v2 (Silberman et al., 2012), seen again through a random lens."""

import io
import math
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from compositor.core.geometry import Array, Box, pixel_grid
from compositor.core.photo import read_srgb
from compositor.research.scenes.labels import Example, Labels, as_photographed, cached_example
from compositor.research.scenes.pinhole import Pinhole
from compositor.research.training.features import Features

_SIZE = (640, 480)
_FOCAL = 519
"""The Kinect's, in pixels."""
_BORDER = 10
"""The photos have a white frame, at most this many pixels wide."""
_CAMERA_HEIGHT = 1.35
"""Metres. Assumed, since this copy's depths are relative: each photo's farthest point is 255."""
_RULER_WEIGHT = 0.5
"""Half that of a real person, because of that assumption."""
_FLOOR = 5
_CHAIR = 4
_SOFA = 9
_LEAST_FLOOR = 0.03
_MEANINGS = {
    _FLOOR: "floor",
    **dict.fromkeys((1, _CHAIR, 6, _SOFA, 10), "obstacle"),
    **dict.fromkeys((3, 8, 12, 13), "backdrop"),
    **dict.fromkeys((2, 11), "obstacle backdrop"),
    7: "obstacle backdrop person",
}
"""By class: bed, books, ceiling, chair, floor, furniture, objects, picture, sofa, table, TV, wall and window."""


def examples(data: Path, features: Features) -> Iterator[Example]:
    """One view of each room that has a class map, and a second, mirrored, of those that show their floor."""
    with tarfile.open(data / "nyuv2-meta-data/test_labels_13/nyuv2_test_class13.tgz") as archive:
        for member in archive:
            if file := archive.extractfile(member):
                classes = np.array(Image.open(io.BytesIO(file.read())))
                number = int(Path(member.name).stem[-4:]) - 1
                photo = data / f"depthEstimationNN1/data/nyu_datasets/{number:05}.jpg"
                for mirrored in (False, True) if (classes == _FLOOR).mean() > 3 * _LEAST_FLOOR else (False,):
                    make = partial(_view, photo, classes, mirrored)
                    yield cached_example(features, f"room-{number}-{mirrored:d}", make)


def _view(photo: Path, classes: Array, mirrored: bool) -> tuple[Array, Labels]:
    random = np.random.default_rng([int(photo.stem), mirrored])
    pixels = read_srgb(photo)
    depth = np.array(Image.open(photo.with_suffix(".png")), np.float32).clip(1)
    if mirrored:
        pixels, depth, classes = (np.ascontiguousarray(layer[:, ::-1]) for layer in (pixels, depth, classes))
    measured = _camera_from_floor(depth, classes == _FLOOR)
    old = measured or Pinhole(_SIZE, _FOCAL)
    new, to_old = _random_view(old, random)

    def seen(layer: Array, how: int = cv2.INTER_NEAREST) -> Array:
        return cv2.warpPerspective(layer, to_old, new.size, flags=how | cv2.WARP_INVERSE_MAP)

    floor = seen(classes) == _FLOOR
    labels = Labels.unknown(new.size)
    labels.set_surfaces(seen(classes), _MEANINGS)
    labels.set_trait(
        "seat", labels.share(np.isin(seen(classes), (_CHAIR, _SOFA))), labels.share(seen(classes) > 0) > 0.5
    )
    labels.set_trait("long grass", 0)
    labels.sun = 0
    if measured:
        distance = seen(depth) / ((pixel_grid(new.size) + 0.5) @ to_old[2, :2] + to_old[2, 2])
        below_camera = -np.median((distance * new.rays()[..., 1])[floor]) if floor.any() else 0
        labels.set_camera(new)
        if below_camera > 0:
            labels.set_depth(new, distance * _CAMERA_HEIGHT / below_camera, floor, _RULER_WEIGHT)
    return as_photographed(seen(pixels, cv2.INTER_LINEAR), random), labels


def _camera_from_floor(depth: Array, floor: Array) -> Pinhole | None:
    """The pitch and roll that make the floor level. None if too little of it shows."""
    if floor.mean() < _LEAST_FLOOR:
        return None
    points = (Pinhole(_SIZE, _FOCAL).rays() * depth[..., None])[floor][::10]
    normal = np.linalg.svd(points - points.mean(0), full_matrices=False)[2][2]
    right, up, forward = normal * np.sign(normal[1])
    camera = Pinhole(_SIZE, _FOCAL, pitch=math.asin(-forward), roll=math.atan2(right, up))
    return camera if abs(camera.roll) < 0.15 and -0.1 < camera.pitch < 0.7 else None


def _random_view(old: Pinhole, random: np.random.Generator) -> tuple[Pinhole, Array]:
    """A camera that sees only what `old` saw, and the homography from its pixels to the old ones.

    Half are level, with a shifted lens, as estate agents' and architects' photos are.
    """
    size = (int(random.choice([560, 640, 720])), 480)
    pitch = old.pitch * random.choice([0, random.uniform(0.5, 1.1)])
    roll = random.normal(0, random.choice([0.005, 0.05]))
    corners = np.array([(x, y, 1) for x in (0, size[0]) for y in (0, size[1])])
    focal = old.focal * random.uniform(0.95, 1.1)
    while True:
        new = Pinhole(size, focal, pitch, roll, shift=-focal * math.tan(old.pitch - pitch))
        to_old = np.linalg.inv(old.to_world) @ new.to_world
        seen = corners @ to_old.T
        seen = seen[:, :2] / seen[:, 2:]
        if Box(*seen.min(0), *seen.max(0)).margin(old.size) > _BORDER:
            return new, to_old
        focal *= 1.03
