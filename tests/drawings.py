"""Pictures and a pool that the tests draw for themselves."""

import hashlib
import io
from itertools import cycle
from zipfile import ZIP_DEFLATED, ZipFile

import cv2
import numpy as np
from PIL import Image

from compositor.core.document import Brief, Credit, Document, Person
from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.core.plane import Plane
from compositor.people.tags import Tags
from compositor.who.archive import LENGTHS
from compositor.who.manifest import Entry, Manifest

POOL_SIZE = 30
KEYPOINTS = (
    (0.5, 0.08, 2),
    *[(0, 0, 0)] * 4,
    (0.9, 0.2, 2),
    (0.2, 0.2, 2),
    *[(0, 0, 0)] * 8,
    (0.7, 0.95, 2),
    (0.3, 0.95, 1),
)
"""The nose, shoulders and ankles of `figure`."""


def lawn(width=640, height=480):
    """A lawn under a row of trees and a blue sky, real enough for the networks to find its ground."""
    random = np.random.default_rng(0)
    rows = np.linspace(0, 1, 480)[:, None, None]
    picture = np.repeat([110, 160, 230] + rows * [220, 150, 40], 640, 1).clip(0, 255).astype(np.uint8)
    for _ in range(9000):
        x = int(random.integers(640))
        y = int(190 - random.random() * (45 + 25 * np.sin(x / 23) * np.cos(x / 61)))
        cv2.circle(picture, (x, y), 2, (random.uniform(0.3, 1.3) * np.array([45, 70, 35])).tolist(), -1)
    picture[190:] = 95, 130, 55
    for y in np.sort(190 + 295 * random.random(60_000) ** 1.5):
        x, blade = int(random.integers(640)), (y - 185) / 45
        tip = (int(x + random.normal(0, 0.4) * blade), int(y - blade))
        colour = random.uniform(0.7, 1.3) * np.array([random.uniform(85, 125), 135, 55])
        cv2.line(picture, (x, int(y)), tip, colour.tolist(), 1, cv2.LINE_AA)
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC)


def figure(width=60, height=160, colour=(200, 40, 40), badge=False):
    """An RGBA stick figure that touches all four sides. A badge on one side shows whether it is flipped."""
    alpha = np.zeros((160, 60), np.uint8)
    cv2.circle(alpha, (30, 12), 12, 255, -1)
    alpha[24:90] = 255
    alpha[90:, 8:26] = alpha[90:, 34:52] = 255
    alpha = cv2.resize(alpha, (width, height), interpolation=cv2.INTER_AREA)
    pixels = np.where(alpha[..., None] > 0, np.array(colour, np.uint8), np.uint8(0))
    if badge:
        Box(0.05 * width, 0.18 * height, 0.35 * width, 0.3 * height).crop(pixels)[:] ^= 128
    return np.dstack([pixels, alpha])


def dressed(seed, size=(90, 240)):
    """A figure in clothes like no other's, as a transparent PNG with a margin."""
    clothes = np.random.default_rng(seed).integers(0, 255, (24, 8, 3), np.uint8)
    rgba = np.dstack([cv2.resize(clothes, size, interpolation=cv2.INTER_CUBIC), figure(*size)[..., 3]])
    return saved(np.pad(rgba, [(9, 9), (20, 20), (0, 0)]), "PNG")


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def saved(image, format="JPEG", **options):
    content = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(content, format, **options)
    return content.getvalue()


def tags(**changes):
    usual = {"activity": "everyday", "pose": "standing", "facing": "front", "clothing": "mild", "light": "soft"}
    measured = {"elevation": "level", "stature": 1, "rear_foot": 0, "lit_from": 0, "edge_width": 0.6}
    return Tags(**usual | measured | {"monochrome": False, "keypoints": KEYPOINTS} | changes)


def person(foot=(100, 180), height=160, licence=Licence.BY, source="https://example.org/1", **changes):
    usual = {
        "id": 1,
        "segment": "a",
        "cutout": "a",
        "aspect": 60 / 160,
        "credit": Credit(source=source, licence=licence),
    }
    return Person(foot=foot, height=height, **usual | changes)


def document(*people, **settings):
    numbered = [person.but(id=number) for number, person in enumerate(people, 1)]
    usual = {"width": 300, "height": 200, "brief": Brief(people=len(people)), "plane": Plane(0, 0.9)}
    return Document(people=numbered, **usual | settings)


def write_pool(folder, photos):
    """A manifest of figures under each of COCO's licences in `folder`, and their source photos in `photos`."""
    random = np.random.default_rng(0)
    entries, mattes = [], {}
    for number, licence in zip(range(POOL_SIZE), cycle(list(Licence)[:5])):
        colour = random.integers(40, 230), random.integers(0, 40), random.integers(40, 230)
        body = figure(int(random.integers(45, 80)), int(random.integers(130, 230)), colour, badge=True)
        box, pixels = Box.from_xywh(100, 5, *body.shape[1::-1]), np.full((240, 320, 3), 150, np.uint8)
        np.copyto(box.crop(pixels), body[..., :3], where=body[..., 3:] > 127)
        content = saved(pixels, quality=95)
        (photos / f"{number}.jpg").write_bytes(content)
        entry = Entry(
            key=f"figure-{number}",
            photo_id=10**9 + number,
            url=f"https://example.org/val2017/{number}.jpg",
            sha256=hashlib.sha256(content).hexdigest(),
            photo_size=(320, 240),
            licence=licence,
            source=f"https://example.org/{number}",
            box=box,
            tags=tags(pose=("standing", "walking")[number % 2], facing=("front", "left", "right")[number % 3]),
        )
        entries.append(entry)
        mattes[entry.key] = {"soft": body[..., 3], "knn": body[..., 3]}
    vectors = {name: {key: random.normal(size=size) for key in mattes} for name, size in LENGTHS.items()}
    Manifest(folder).write(entries, mattes, vectors)
