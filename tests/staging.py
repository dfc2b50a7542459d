"""Scenes whose analysis is known, and a pool in NumPy, for testing the geometry apart from the networks."""

import numpy as np

from compositor.analysis.scene import Scene
from compositor.core.document import Credit
from compositor.core.geometry import Box, Transform
from compositor.core.licences import Licence
from compositor.core.photo import Photo
from compositor.networks.classes import SURFACES
from compositor.who.pool import Candidate
from tests import drawings

SIZE, GRID = (640, 480), (40, 30)
HORIZON, SLOPE = 160, 0.9
EVERYTHING_BELOW = Box(0, HORIZON + 16, *SIZE)


class KnownAnswers:
    """Stands where `Networks` does."""

    def __init__(self, regions, people):
        self.regions, self.people = regions, people

    def dino(self, view):
        return np.zeros((*GRID[::-1], 384), np.float32)

    def detr(self, view):
        return np.array([(*box, 1, 0.99) for box in self.people], np.float32).reshape(-1, 6)

    def plane(self, patches):
        return np.array([HORIZON / SIZE[1], SLOPE])

    def surfaces(self, patches):
        names = np.full(GRID[::-1], SURFACES.index("backdrop"))
        for name, box in self.regions:
            Transform.between(SIZE, GRID).box(box).crop(names)[:] = SURFACES.index(name)
        return np.eye(len(SURFACES), dtype=np.float32)[names]


def scene(*regions, people=(), pixels=None, alpha=None):
    """Later regions are painted over earlier ones. With none, there is pavement up to the horizon."""
    if pixels is None:
        pixels = np.full((*SIZE[::-1], 3), (150, 140, 130), np.uint8)
        pixels[:HORIZON] = 140, 170, 220
    return Scene.of(Photo(pixels, alpha), KnownAnswers(regions or [("pavement", EVERYTHING_BELOW)], people))


def candidate(name, licence=Licence.BY, size=(60, 160), **tags):
    credit = Credit(source=f"https://example.org/{name}", licence=licence)
    return Candidate(name, {"soft": name, "knn": name}, credit, size, drawings.tags(**tags), False, 0.5)


class ListPool(list):
    def search(self, query):
        return [
            c
            for c in self
            if c.credit.licence in query.licences
            and c.segment not in query.exclude
            and query.segment in (None, c.segment)
            and c.tags.pose in query.poses
            and c.tags.facing in query.facings
            and c.tags.activity in query.activities
            and Box(0, 0, c.size[0] / c.size[1], 1).iou(Box(0, 0, *query.shape)) >= query.min_iou
        ][: query.limit]

    def cutout(self, name):
        return drawings.figure(*next(c.size for c in self if c.segment == name))
