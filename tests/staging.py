"""Scenes whose analysis is known, and a pool in NumPy, for testing the geometry apart from the networks."""

import numpy as np

from compositor.analysis.ground_map import CALIBRATION
from compositor.analysis.scene import Scene
from compositor.core.document import Credit
from compositor.core.geometry import Box, Transform
from compositor.core.licences import Licence
from compositor.core.photo import Photo
from compositor.networks.classes import GROUNDS, SURFACES, TRAITS
from compositor.who.pool import Candidate
from tests import drawings

SIZE, GRID = (640, 480), (40, 30)
HORIZON, SLOPE = 160, 0.9
EVERYTHING_BELOW = Box(0, HORIZON + 16, *SIZE)


class KnownAnswers:
    """Stands where `Networks` does."""

    def __init__(self, regions, people, sun=None):
        self.regions, self.people, self.sun = regions, people, sun

    def dino(self, view):
        return np.zeros((*GRID[::-1], 384), np.float32)

    def detr(self, view):
        return np.array([(*box, 1, 0.99) for box in self.people], np.float32).reshape(-1, 6)

    def landmarks(self, patches, size):
        return self.detr(None)

    def scene(self, patches):
        """Ground follows the plane, an obstacle is as near as its lowest row, and the backdrop is far away."""
        names = np.full(GRID[::-1], SURFACES.index("backdrop"))
        traits = np.zeros((*GRID[::-1], len(TRAITS)), np.float32)
        bases = np.full(GRID[::-1], HORIZON + 2.0)
        rows = np.broadcast_to((np.arange(GRID[1])[:, None] + 0.5) * SIZE[1] / GRID[1], bases.shape)
        for name, box in self.regions:
            cells = Transform.between(SIZE, GRID).box(box)
            if name in TRAITS:
                cells.crop(traits)[..., TRAITS.index(name)] = 1
            else:
                cells.crop(names)[:] = SURFACES.index(name)
                cells.crop(bases)[:] = cells.crop(rows) if name in GROUNDS else box.y1
        angle = np.radians(self.sun or 0)
        return {
            "surfaces": np.eye(len(SURFACES), dtype=np.float32)[names],
            "traits": traits,
            "scale": np.log(SLOPE * (bases - HORIZON).clip(2) / SIZE[1]).astype(np.float32),
            "horizon": np.array(HORIZON / SIZE[1]),
            "log_slope": np.log(SLOPE / CALIBRATION),
            "log_focal": np.log(SIZE[0] / SIZE[1]),
            "roll": np.array(0.0),
            "convergence": np.array(0.0),
            "sun": np.array(float(self.sun is not None)),
            "log_length": np.array(0.0),
            "direction": np.array([np.cos(angle), np.sin(angle)]) * (0 if self.sun is None else 5),
        }


def scene(*regions, people=(), pixels=None, alpha=None, sun=None):
    """Later regions are painted over earlier ones. With none, there is pavement up to the horizon.

    A region is named for a surface or a trait. `sun` is the direction of shadows, if there is any sun.
    """
    if pixels is None:
        pixels = np.full((*SIZE[::-1], 3), (150, 140, 130), np.uint8)
        pixels[:HORIZON] = 140, 170, 220
    return Scene.of(Photo(pixels, alpha), KnownAnswers(regions or [("pavement", EVERYTHING_BELOW)], people, sun))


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
            and (query.only is None or c.segment in query.only)
            and all(getattr(c.tags, tag) in values for tag, values in query.tag_filter.items())
            and Box(0, 0, c.size[0] / c.size[1], 1).iou(Box(0, 0, *query.shape)) >= query.min_iou
        ][: query.limit]

    def cutout(self, name):
        return drawings.figure(*next(c.size for c in self if c.segment == name))
