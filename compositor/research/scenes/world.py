"""Random outdoor scenes, built of textured quadrilaterals. Lengths are in metres; see `pinhole` for the axes.

Sizes are those of ordinary doors, storeys, steps, cars and benches, so that the network learns scale from them.
"""

import math
from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Array
from compositor.research.scenes import textures
from compositor.research.scenes.textures import Textures

_FAR = 3000
_RISER = 0.17
_TREAD = 0.3
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class Material(NamedTuple):
    texture: Array
    surfaces: str
    """The names of the surfaces that it may be taken for."""
    tile: float = 0
    """The side of one repeat of the texture. With 0 it is stretched over each quadrilateral."""
    seat: bool = False


class Frame(NamedTuple):
    """A place on the ground, and a turn about the vertical."""

    x: float = 0
    z: float = 0
    turn: float = 0

    def to_world(self, points: Array) -> Array:
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        return points @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + (self.x, 0, self.z)

    def at(self, x: float, z: float, turn: float = 0) -> "Frame":
        x, _, z = self.to_world(np.array([x, 0, z]))
        return Frame(x, z, self.turn + turn)


class World:
    """A lawn or yard before a house, a street, or open land. The camera is above the origin, and looks along z."""

    def __init__(self, library: Textures, random: np.random.Generator) -> None:
        self.library = library
        self.random = random
        self.materials: list[Material] = []
        self.quads: list[Array] = []
        """Each (N, 4, 3), with corners from the top left, clockwise."""
        self.quad_materials: list[int] = []
        self._layers = 0
        self._leaves = [self._material("leaves", "obstacle backdrop", 1.5) for _ in range(2)]
        self._wood = self._paint("obstacle", 110)
        (self._house_front, self._street, self._open_land)[random.choice(3, p=[0.42, 0.28, 0.3])]()
        for _ in range(random.integers(0, 14)):
            self._tree(self._anywhere(30, 110), cards=150)

    def _house_front(self) -> None:
        uniform = self.random.uniform
        self._ground(self.random.choice(["grass", "pavement", "sand"], p=[0.6, 0.25, 0.15]))
        front = Frame(uniform(-3, 3), uniform(7, 26), self.random.normal(0, 0.4))
        width = uniform(8, 20)
        self._building(front, width, int(self.random.choice([1, 1, 2, 2, 3])), pitched=self.random.random() < 0.8)
        self._strip(front.at(uniform(-width, width) / 2, 0), self.random.choice([1.2, 3, 5]), "pavement")
        for side in (-1, 1):
            if self.random.random() < 0.6:
                self._building(front.at(side * (width / 2 + uniform(7, 12)), uniform(-2, 6)), 11, 1, pitched=True)
        for _ in range(self.random.integers(0, 7)):
            self._bush(front.at(uniform(-width, width) / 2, -uniform(0.6, 2)))
        self._clutter(int(self.random.integers(0, 5)), front.z)

    def _street(self) -> None:
        uniform = self.random.uniform
        self._ground("pavement")
        half = uniform(4, 11)
        street = Frame(uniform(-0.8, 0.8) * half, 0, self.random.normal(0, 0.45))
        if self.random.random() < 0.7:
            self._strip(street, 1.2 * half, "road")
            white = self._add(textures.plain((225, 225, 220), self.random), "road pavement", 1)
            for z in np.arange(0.0, 90, 7).tolist():
                self._flat(street.at(0, z), 0.12, 3, white)
            if self.random.random() < 0.35:
                z = uniform(3, 14)
                for x in np.arange(-0.55 * half, 0.55 * half):
                    self._flat(street.at(x, z), 0.5, 3, white)
        for side in (-1, 1):
            z = uniform(-15, 10)
            while z < 80 and self.random.random() < 0.85:
                width = uniform(7, 20)
                front = street.at(side * (half + uniform(0, 2)), z + width / 2, side * math.pi / 2)
                self._building(front, width, int(self.random.integers(1, 6)), pitched=self.random.random() < 0.3)
                z += width + self.random.choice([0, 0, 8])
        self._building(street.at(0, uniform(25, 90)), 30, int(self.random.integers(1, 6)), pitched=False)
        self._clutter(int(self.random.integers(3, 12)), 35)

    def _open_land(self) -> None:
        self._ground(self.random.choice(["grass", "pavement", "sand", "snow"], p=[0.45, 0.27, 0.18, 0.1]))
        if self.random.random() < 0.5:
            path = Frame(self.random.normal(0, 2), 5, self.random.normal(0, 0.5))
            self._strip(path, self.random.uniform(1.5, 4), self.random.choice(["pavement", "sand"]))
        if self.random.random() < 0.25:
            self._stairs(self._anywhere(4, 14), self.random.uniform(3, 12), int(self.random.integers(4, 18)))
        if self.random.random() < 0.5:
            self._building(self._anywhere(20, 70), self.random.uniform(8, 40), int(self.random.integers(1, 5)), True)
        self._clutter(int(self.random.integers(4, 16)), 35)

    def _clutter(self, count: int, reach: float) -> None:
        kinds = (
            self._tree,
            self._tree,
            self._bush,
            self._pole,
            self._pole,
            self._car,
            self._bench,
            self._fence,
            self._bin,
        )
        for kind in self.random.integers(len(kinds), size=count):
            kinds[kind](self._anywhere(4.5, max(reach, 6)))
        # What stands outside the picture casts shadows into it.
        for _ in range(self.random.integers(0, 3)):
            self._tree(Frame(self.random.choice([-1, 1]) * self.random.uniform(6, 12), self.random.uniform(-4, 6)))

    def _anywhere(self, nearest: float, farthest: float) -> Frame:
        z = nearest * (farthest / nearest) ** self.random.random()
        return Frame(self.random.uniform(-0.7, 0.7) * z, z, self.random.normal(0, 0.8))

    def _building(self, front: Frame, width: float, storeys: int, pitched: bool) -> None:
        """`front` is at the middle of its façade, which faces the frame's -z."""
        random = self.random
        uniform = self.random.uniform
        storey = uniform(2.7, 3.1 if storeys < 3 else 3.7)
        steps = int(random.choice([0, 0, 1, 3, 5]))
        sill = steps * _RISER
        depth = uniform(7, 12)
        eaves = sill + storeys * storey
        painted = textures.plain(textures.paint(random), random)
        courses, joints = random.choice([(0, 0), (10, 0), (20, 8)])
        pattern = textures.lined(painted, courses, joints, 0.8)
        wall = self._add(pattern, "backdrop", 1.8) if random.random() < 0.75 else self._material("wall", "backdrop", 3)
        self._box(front.at(0, depth / 2), (width, eaves, depth), wall)
        roof = self._add(
            textures.lined(textures.plain(textures.paint(random, 140), random, 0.1), 8, 0, 0.8), "backdrop", 2
        )
        trim = self._paint("backdrop", 255)
        self._box(front.at(0, depth / 2), (width + 0.9, 0.2, depth + 0.9), trim, above=eaves)
        if pitched and random.random() < 0.5:
            self._roof(front.at(0, depth / 2), width + 0.9, depth + 0.9, eaves + 0.2, roof, wall)
        elif pitched:
            self._roof(front.at(0, depth / 2, math.pi / 2), depth + 0.9, width + 0.9, eaves + 0.2, roof, wall)
        glass = self._add(textures.window(random), "backdrop")
        pane = (uniform(0.8, 1.8), uniform(1.1, 1.6), 0.12)
        bays = np.linspace(-width / 2, width / 2, max(int(width / uniform(2.4, 3.6)), 2) + 1)
        bays = (bays[1:] + bays[:-1]) / 2
        door, garage = random.permutation(len(bays))[:2]
        for bay, x in enumerate(bays):
            for level in range(storeys):
                if level == 0 and bay == door:
                    self._entrance(front.at(x, 0), steps, trim)
                elif level == 0 and bay == garage and storeys < 3 and random.random() < 0.5:
                    panels = textures.lined(textures.plain(textures.paint(random, 255), random, 0.01), 4, 4, 0.7)
                    self._box(front.at(x, 0), (uniform(2.5, 4.6), 2.15, 0.2), self._add(panels, "backdrop"))
                else:
                    self._box(front.at(x, 0), pane, glass, above=sill + level * storey + 2.15 - pane[1])
        for side in (-1, 1):
            for level in range(storeys):
                for z in (0.3 * depth, 0.7 * depth):
                    self._box(front.at(side * width / 2, z, math.pi / 2), pane, glass, sill + level * storey + 0.9)

    def _entrance(self, frame: Frame, steps: int, trim: int) -> None:
        sill = steps * _RISER
        self._box(frame, (1, 2.1, 0.14), self._material("door", "backdrop"), above=sill)
        if steps:
            self._stairs(frame.at(0, -1 - steps * _TREAD), self.random.uniform(1.4, 3), steps)
        if self.random.random() < 0.4:
            self._box(frame.at(0, -0.9), (3.2, 0.25, 1.8), trim, above=sill + 2.4)
            for x in (-1.4, 1.4):
                self._box(frame.at(x, -1.6), (0.16, sill + 2.4, 0.16), trim)

    def _roof(self, middle: Frame, length: float, span: float, eaves: float, roof: int, gable: int) -> None:
        ridge = eaves + span / 2 * self.random.uniform(0.25, 0.6)
        x, z = length / 2, span / 2
        for side in (-1, 1):
            self._place(middle, [[(-x, ridge, 0), (x, ridge, 0), (x, eaves, side * z), (-x, eaves, side * z)]], roof)
            end = side * (x - 0.45)
            self._place(middle, [[(end, ridge, -0.01), (end, ridge, 0.01), (end, eaves, z), (end, eaves, -z)]], gable)

    def _stairs(self, foot: Frame, width: float, steps: int) -> None:
        stone = self._add(self.library.pick("pavement", self.random), "stairs", 2)
        for step in range(steps):
            depth = (steps - step) * _TREAD + 1
            self._box(foot.at(0, step * _TREAD + depth / 2), (width, _RISER, depth), stone, above=step * _RISER)

    def _tree(self, frame: Frame, cards: int = 900) -> None:
        height = self.random.uniform(4, 12)
        radius = height * self.random.uniform(0.2, 0.4)
        self._box(frame, (0.035 * height, 0.7 * height, 0.035 * height), self._wood)
        self._foliage(frame, height - radius, radius, cards)

    def _bush(self, frame: Frame) -> None:
        radius = self.random.uniform(0.4, 1.1)
        self._foliage(frame, 0.6 * radius, radius, 500)

    def _foliage(self, frame: Frame, height: float, radius: float, cards: int) -> None:
        clumps = self.random.normal(0, 0.4 * radius, (12, 3)).clip(-0.7 * radius, 0.7 * radius) + np.array(
            [0, height, 0]
        )
        middles = clumps[self.random.integers(12, size=cards)] + self.random.normal(0, 0.2 * radius, (cards, 3))
        sides = self.random.normal(0, 2.6 * radius / math.sqrt(cards), (cards, 2, 3))
        self._place(frame, middles[:, None] + (_CORNERS - 0.5) @ sides, int(self.random.choice(self._leaves)))

    def _pole(self, frame: Frame) -> None:
        height = self.random.choice([0.9, 2.6, 5])
        metal = self._paint("obstacle", 150)
        self._box(frame, (0.11, height, 0.11), metal)
        if height > 1:
            self._box(frame, (0.55, 0.55, 0.14), self._material("thing", "obstacle"), above=height - 0.5)

    def _bin(self, frame: Frame) -> None:
        self._box(frame, (0.6, self.random.uniform(0.8, 1.2), 0.6), self._material("thing", "obstacle"))

    def _car(self, frame: Frame) -> None:
        body = self._add(
            textures.plain(self.random.uniform(0.1, 1) * self.random.uniform(130, 240, 3), self.random, 0.01),
            "obstacle",
        )
        dark = self._add(textures.plain((28, 30, 34), self.random), "obstacle")
        self._box(frame, (4.3, 0.62, 1.75), body, above=0.28)
        self._box(frame.at(-0.2, 0), (2.3, 0.48, 1.55), dark, above=0.9)
        self._box(frame.at(-0.2, 0), (2.2, 0.07, 1.55), body, above=1.38)
        for x in (-1.35, 1.35):
            self._box(frame.at(x, 0), (0.6, 0.6, 1.8), dark)

    def _bench(self, frame: Frame) -> None:
        slats = self._add(
            textures.lined(textures.plain(textures.paint(self.random, 170), self.random), 4, 0, 0.3),
            "obstacle",
            seat=True,
        )
        self._box(frame, (1.7, 0.05, 0.45), slats, above=0.42)
        self._box(frame.at(0, 0.24), (1.7, 0.3, 0.04), slats, above=0.55)
        for x in (-0.7, 0.7):
            self._box(frame.at(x, 0), (0.06, 0.42, 0.45), self._wood)

    def _fence(self, frame: Frame) -> None:
        length = self.random.uniform(3, 10)
        wood = self._paint("obstacle", 255)
        for x in np.arange(0, length, self.random.choice([0.2, 1.2])):
            self._box(frame.at(x, 0), (0.07, 1, 0.05), wood)
        for above in (0.4, 0.88):
            self._box(frame.at(length / 2, 0), (length, 0.07, 0.04), wood, above)

    def _ground(self, kind: str) -> None:
        self._flat(Frame(), _FAR, _FAR, self._ground_material(kind))

    def _strip(self, frame: Frame, width: float, kind: str) -> None:
        self._flat(frame, width, 300, self._ground_material(kind))

    def _ground_material(self, kind: str) -> int:
        texture = self.library.pick(kind, self.random)
        if kind == "pavement" and self.random.random() < 0.4:
            slabs = int(self.random.choice([1, 3, 6]))
            texture = textures.lined(texture, slabs, slabs, 0.7)
        return self._add(texture, kind, self.random.uniform(0.7, 2))

    def _flat(self, frame: Frame, width: float, length: float, material: int) -> None:
        """A rectangle on the ground, just above those that were laid before it."""
        self._layers += 1
        corners = (_CORNERS - 0.5) * (width, length)
        self._place(frame, [np.insert(corners, 1, 0.0008 * self._layers, axis=1)], material)

    def _box(self, frame: Frame, size: tuple[float, float, float], material: int, above: float = 0) -> None:
        x = size[0] / 2
        z = size[2] / 2
        top = above + size[1]
        around = [(-x, -z), (x, -z), (x, z), (-x, z)]
        walls = [
            [(x0, top, z0), (x1, top, z1), (x1, above, z1), (x0, above, z0)]
            for (x0, z0), (x1, z1) in zip(around, [*around[1:], around[0]], strict=True)
        ]
        self._place(frame, [*walls, *([(x, y, z) for x, z in around] for y in (above, top))], material)

    def _place(self, frame: Frame, quads: object, material: int) -> None:
        self.quads.append(frame.to_world(np.asarray(quads, float)))
        self.quad_materials += [material] * len(self.quads[-1])

    def _material(self, name: str, surfaces: str, tile: float = 0) -> int:
        return self._add(self.library.pick(name, self.random), surfaces, tile)

    def _paint(self, surfaces: str, lightest: float) -> int:
        return self._add(textures.plain(textures.paint(self.random, lightest), self.random), surfaces, 1)

    def _add(self, texture: Array, surfaces: str, tile: float = 0, seat: bool = False) -> int:
        self.materials.append(Material(texture, surfaces, tile, seat))
        return len(self.materials) - 1
