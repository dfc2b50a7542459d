"""MakeHuman's CC0 body, dressed and posed at random. Lengths are in decimetres: x right, y up, z to the camera."""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from compositor.core.geometry import Array

BODY = Path("anny/src/anny/data/mpfb2")
WARDROBE = Path("makehuman-assets/base")
SKIN, HAIR, UPPER, LOWER, SHOES = range(5)
_WAIST = 1.0


class Mesh(NamedTuple):
    points: Array
    """(V, 3)."""
    triangles: Array
    """(T, 3) indices."""
    materials: Array
    """(T,): SKIN, HAIR and so on."""


class _Piece(NamedTuple):
    """Part of a figure in the rest pose."""

    mesh: Mesh
    weights: Array
    """(V, bones): how far each point follows each bone."""
    covers: tuple[int, ...] = ()
    """The body's points that it hides, and that would else poke through it."""


class Mannequin:
    """`data` holds clones of `naver/anny` and `makehumancommunity/makehuman-assets`."""

    def __init__(self, data: Path) -> None:
        self._points, groups = _read_obj(data / BODY / "3dobjs/base.obj")
        rigs = data / BODY / "rigs/standard"
        bones = json.loads((rigs / "rig.game_engine.json").read_bytes())
        self._parents = {name: bone["parent"] for name, bone in bones.items()}
        self._joints = {
            name: self._points[groups[bone["head"].get("cube_name", "joint-pelvis")]].mean((0, 1))
            for name, bone in bones.items()
        }
        self._weights = np.zeros((len(self._points), len(bones)), np.float32)
        for name, pairs in json.loads((rigs / "weights.game_engine.json").read_bytes())["weights"].items():
            for point, weight in pairs:
                self._weights[point, list(bones).index(name)] = weight
        self._skin = groups["body"]
        self._wardrobe = [
            [self._fitted(file, material) for file in sorted((data / WARDROBE).glob(pattern))]
            for pattern, material in (
                ("clothes/*suit*/*.mhclo", UPPER),
                ("clothes/shoes*/*.mhclo", SHOES),
                ("hair/*/*.mhclo", HAIR),
            )
        ]

    def figure(self, random: np.random.Generator) -> Mesh:
        """Somebody who stands or walks, facing any way."""
        moves = self._moves(_pose(random))
        worn = [choices[random.integers(len(choices))] for choices in self._wardrobe]
        bare = self._skin[~np.isin(self._skin, [point for piece in worn for point in piece.covers]).all(1)]
        pieces = [_Piece(Mesh(self._points, bare, np.full(len(bare), SKIN)), self._weights), *worn]
        points = []
        for mesh, weights, _ in pieces:
            blended = (weights @ moves.reshape(len(moves), 12)).reshape(-1, 3, 4) / weights.sum(1).clip(1e-6)[
                :, None, None
            ]
            points.append(np.einsum("vij,vj->vi", blended[..., :3], mesh.points) + blended[..., 3])
        starts = np.cumsum([0, *map(len, points)])
        girth = random.uniform(0.9, 1.2)
        view = Rotation.from_euler("yx", (random.uniform(0, 360), random.normal(4, 6)), degrees=True)
        return Mesh(
            view.apply(np.concatenate(points) * (girth, 1, girth * random.uniform(0.95, 1.1))).astype(np.float32),
            np.concatenate([piece.mesh.triangles + start for piece, start in zip(pieces, starts, strict=False)]),
            np.concatenate([piece.mesh.materials for piece in pieces]),
        )

    def _fitted(self, file: Path, material: int) -> _Piece:
        """A garment. Its file gives each point as three of the body's, their shares, and an offset."""
        fitting, _, hidden = file.read_text().partition("verts 0")[2].partition("delete_verts")
        lines = [line.split() for line in fitting.splitlines()]
        covers = [n for a, b in re.findall(r"(\d+)(?:\s+-\s+(\d+))?", hidden) for n in range(int(a), int(b or a) + 1)]
        rows = np.array(
            [line if len(line) == 9 else [*line * 3, 1, 0, 0, 0, 0, 0] for line in lines if line and line[0].isdigit()],
            float,
        )
        corners, shares = rows[:, :3].astype(int), rows[:, 3:6, None]
        points = (self._points[corners] * shares).sum(1) + rows[:, 6:]
        triangles = np.concatenate(list(_read_obj(next(file.parent.glob("*.obj")))[1].values()))
        materials = np.full(len(triangles), material)
        if material == UPPER:
            middles = points[triangles].mean(1)
            materials[(middles[:, 1] < _WAIST) & (np.abs(middles[:, 0]) < 3)] = LOWER
        return _Piece(
            Mesh(points, triangles, materials), (self._weights[corners] * shares.clip(0)).sum(1), tuple(covers)
        )

    def _moves(self, turns: dict[str, Rotation]) -> Array:
        """(bones, 3, 4): each bone's affine map, from its own turn about its joint and its ancestors'."""

        def move(name: str) -> Array:
            own = np.eye(4)
            if name in turns:
                own[:3, :3] = turns[name].as_matrix()
                own[:3, 3] = self._joints[name] - own[:3, :3] @ self._joints[name]
            return move(self._parents[name]) @ own if self._parents[name] else own

        return np.array([move(name)[:3] for name in self._parents])


def _pose(random: np.random.Generator) -> dict[str, Rotation]:
    """Turns from the rest pose, whose arms and legs are spread. The ranges were set by eye."""

    def turn(axes: str, *degrees: float) -> Rotation:
        return Rotation.from_euler(axes, degrees, degrees=True)

    stride = random.uniform(-1, 1) * random.choice([6, 22])
    turns = {
        name: turn("xyz", *random.normal(0, spread)) for name, spread in (("head", (8, 20, 4)), ("spine_02", (4, 6, 2)))
    }
    for side, sign in (("l", 1), ("r", -1)):
        turns[f"thigh_{side}"] = turn("zx", -sign * random.uniform(3, 9), sign * stride - 3)
        turns[f"calf_{side}"] = turn("xy", random.uniform(0, 8 + max(sign * stride, 0) * 1.5), 0)
        turns[f"upperarm_{side}"] = turn("zx", -sign * random.uniform(26, 40), random.normal(-0.7 * sign * stride, 8))
        bend = random.uniform(10, 40) if random.random() < 0.6 else random.uniform(-75, 0)
        turns[f"lowerarm_{side}"] = Rotation.from_rotvec(np.radians(bend) * np.array([0.75, 0.66 * sign, 0]))
    return turns


def _read_obj(file: Path) -> tuple[Array, dict[str, Array]]:
    """The (V, 3) points, and the (T, 3) triangles of each group."""
    groups: dict[str, list[tuple[int, ...]]] = defaultdict(list)
    points, name = [], ""
    for kind, *fields in filter(None, map(str.split, file.read_text().splitlines())):
        if kind == "v":
            points.append([float(field) for field in fields])
        elif kind == "g":
            name = fields[0]
        elif kind == "f":
            first, *others = (int(field.partition("/")[0]) - 1 for field in fields)
            groups[name] += [(first, *pair) for pair in pairwise(others)]
    return np.array(points), {name: np.array(triangles) for name, triangles in groups.items()}
