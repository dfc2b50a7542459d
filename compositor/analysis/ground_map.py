"""The ground, its plane, and what already stands on it. All in the view's pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from compositor.analysis.depth import base_rows
from compositor.analysis.estimate import likely_focal
from compositor.analysis.lens import Lens
from compositor.analysis.objects import KNOWN_SIZES, NAMES
from compositor.analysis.plane_fit import Ruler, fit_plane
from compositor.analysis.prediction import prediction, trait
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.surfaces import (
    GRASS,
    OBSTACLE,
    PAVEMENT,
    PERSON,
    RAILS,
    ROAD,
    ground_of,
    surfaces,
    surfaces_without,
)
from compositor.analysis.survey import grid_of, survey
from compositor.analysis.texture import ridge_width
from compositor.analysis.verticals import is_tilted
from compositor.core.depth import Rises
from compositor.core.document import ADULT
from compositor.core.geometry import Array, Box, Point, Size, Transform, resize, size_of
from compositor.core.plane import Plane

_PERSON_SPREAD = 0.08
"""The standard deviation of the log of adults' heights."""
CALIBRATION = 0.95
"""Scales the network's heights, which are too tall beside buildings. Measured on the tuning photos."""
_FURNITURE = {"chair", "couch", "dining table", "oven", "refrigerator"}
"""Not used as rulers, since their boxes span their depth too. On the tuning photos, they make the scale worse."""
_LAWN = 0.3
"""The roughness of short grass. By eye."""
_TRAFFIC = {"car", "bus", "truck"}
_BESIDE_ROAD = 0.25
"""Pavement or grass with less than this share of the road's area does not count. By eye."""
_ERASED_SHARE = 0.7
"""An erasure that covers this much of a person's box may be of that person. By eye."""
_SAME_PERSON = 0.7
"""Two detections with this IoU are of one person. By eye."""


@dataclass(frozen=True, eq=False)
class GroundMap:
    """What placement knows of a view of `size`. Each array is (rows, columns), with about 4 pixels to a cell."""

    size: Size
    plane: Plane
    ground: Array
    """For each cell, the probability that a person can stand there."""
    road: Array
    """The probability that it is a traffic lane. A country lane is none, since people walk on it."""
    rough: Array
    """From 0 on a path or floor, through a lawn, to 1 in long grass."""
    solid: Array
    """Whether it shows an obstacle or a person."""
    bases: Array
    """The row at which what it shows meets the ground, or would if it reached down; 0 for the ground itself."""
    people: list[Box]
    things: list[Box]
    rises: Rises | None = None
    """From a depth pass: the level of the ground at each place."""

    @property
    def exact(self) -> bool:
        """Whether it comes from a depth pass, with which the renderer hides people pixel by pixel."""
        return self.rises is not None

    @property
    def to_view(self) -> Transform:
        """From cells to the view's pixels."""
        return Transform.between(size_of(self.ground), self.size)

    @cached_property
    def centres(self) -> tuple[Array, Array]:
        """The x of each column of cells, (1, columns), and the y of each row, (rows, 1)."""
        rows, columns = np.ogrid[: len(self.ground), : self.ground.shape[1]]
        return (columns + 0.5) * self.to_view.sx, (rows + 0.5) * self.to_view.sy

    @cached_property
    def foot_bases(self) -> Array:
        """The base row, as in `bases`, of feet in each cell. (rows, 1) if all the ground is on one level."""
        return self.centres[1] + self.rises.grid() * self.size[1] if self.rises else self.centres[1]

    @cached_property
    def heights(self) -> Array:
        """The height, in the view's pixels, of an adult whose feet are in each cell. Shaped like `foot_bases`."""
        return self.plane.height_at(self.centres[1], self.foot_bases)

    def base_at(self, foot: Point) -> float:
        """`foot_bases`, at any point of the view."""
        return foot[1] + self.rises.at(foot, self.size) if self.rises else foot[1]

    def adult_at(self, foot: Point) -> float:
        """`heights`, at any point of the view."""
        return float(self.plane.height_at(foot[1], self.base_at(foot)))

    def height_grid(self) -> Array:
        """(rows, columns): an adult's height in each cell, as a fraction of the photo's height; at least 0.005."""
        return np.full_like(self.ground, np.maximum(self.heights / self.size[1], 0.005))


def map_ground(scene: Scene, erased: Sequence[Box] = ()) -> GroundMap:
    """The scene's `GroundMap`. `erased` holds a box of the view for each real person whom the user has erased."""
    return scene.in_memory("ground map", lambda: _mapped(scene, erased), given=tuple(erased))


def _mapped(scene: Scene, erased: Sequence[Box]) -> GroundMap:
    chances = surfaces_without(scene, erased)
    grid = grid_of(scene)
    found = detections(scene, erased)
    measured = survey(scene)
    if measured:
        ground = measured.standable
    elif scene.known.ground:
        ground = ground_of(chances)
    else:
        ground = resize(_standable(chances), grid) if _shows_anything(scene) else np.zeros(grid[::-1], np.float32)
    upright = resize(ground_of(chances), grid) < 0.4
    return GroundMap(
        size=scene.size,
        plane=plane(scene, erased),
        ground=ground * resize(scene.opacity, grid),
        road=resize(chances[..., ROAD] * (not _is_country_lane(chances, found)), grid),
        rough=resize(chances[..., GRASS] * (_LAWN + (1 - _LAWN) * trait(scene, "long grass")), grid),
        solid=resize(chances[..., OBSTACLE] + chances[..., PERSON], grid) > 0.6,
        bases=np.where(upright, resize(base_rows(scene, plane(scene)), grid), 0),
        people=[box for name, box in found if name == "person"],
        things=[box for name, box in found if name != "person"],
        rises=measured and Rises.of(measured.rises),
    )


def _is_country_lane(chances: Array, found: list[tuple[str, Box]]) -> bool:
    """Whether the road runs through grass, with neither a pavement nor traffic."""
    road, pavement, grass = chances[..., [ROAD, PAVEMENT, GRASS]].sum((0, 1))
    return bool(pavement < _BESIDE_ROAD * road < grass) and not any(name in _TRAFFIC for name, _ in found)


def base_of(ground_map: GroundMap, box: Box) -> float:
    """The row of the view at which the object in `box` meets the ground.

    That is the box's bottom, unless it holds a raised part of something larger, for which the depth map decides.
    """
    below = ground_map.to_view.inverse.box(Box(box.x0, box.y1, box.x1, box.y1 + 0.07 * ground_map.size[1]))
    whole = any(box.iou(thing) > 0.6 for thing in ground_map.people + ground_map.things)
    if whole or not below.crop(ground_map.ground).size or below.crop(ground_map.ground)[-1].mean() > 0.5:
        return box.y1
    return max(box.y1, float(np.median(ground_map.to_view.inverse.box(box.grown(0.5)).crop(ground_map.bases))))


def all_detections(scene: Scene) -> list[tuple[str, Box]]:
    """The name and box of each object that DETR finds. The name is empty for a category that is not in NAMES."""
    return _named(scene.objects)


def _named(objects: Array) -> list[tuple[str, Box]]:
    return [(NAMES.get(int(category), ""), Box(*corners)) for *corners, category, _ in objects.tolist()]


def detections(scene: Scene, erased: Sequence[Box] = ()) -> list[tuple[str, Box]]:
    """Like `all_detections`, of `Scene.objects_for_placing`, less the person who best matches each erased box."""
    found = _named(scene.objects_for_placing)
    for hole in erased:
        inside = [box for name, box in found if name == "person" and hole.overlap(box) > _ERASED_SHARE * box.area]
        if inside:
            gone = max(inside, key=hole.iou)
            found = [(name, box) for name, box in found if name != "person" or box.iou(gone) < _SAME_PERSON]
    return found


def plane(scene: Scene, erased: Sequence[Box] = ()) -> Plane:
    """The ground plane that best fits what is known, the network's estimate, real people, and objects of known size."""
    height = scene.size[1]
    if measured := survey(scene):
        return Plane(measured.lens.horizon * height, ADULT / measured.camera_height, measured.lens.tilt / height)

    def fit() -> Arrays:
        found = prediction(scene)
        guess = Plane(float(found["horizon"]) * scene.size[1], CALIBRATION * math.exp(found["log_slope"]))
        known = scene.known
        horizon = None if known.horizon is None else known.horizon / scene.to_photo.sy
        slope = known.camera_height and ADULT / known.camera_height
        fitted = fit_plane(guess, pivot_row(scene), height, rulers(scene, erased), horizon, slope)
        if known.focal and horizon is not None and is_tilted(scene.view, horizon / height, likely_focal(scene)):
            fitted = _tilted(scene, fitted)
        return {"plane": np.array(fitted)}

    return Plane(*(fit() if erased else scene.derived("plane", fit))["plane"].tolist())


def _tilted(scene: Scene, level: Plane) -> Plane:
    """The plane as a camera of known focal length sees it, if that is tilted to put the horizon where it is."""
    focal = likely_focal(scene)
    horizon = level.horizon / scene.size[1]
    tilted = level._replace(tilt=Lens(focal, math.atan((0.5 - horizon) / focal), horizon).tilt / scene.size[1])
    if scene.known.camera_height:
        return tilted
    # The slope was fitted to heights in the picture, and those are kept.
    row = max(pivot_row(scene), level.horizon + 1)
    return tilted._replace(slope=float(level.slope * level.height_at(row) / tilted.height_at(row)))


def pivot_row(scene: Scene) -> float:
    """The mean row of the ground, in the view's pixels."""
    per_row = ground_of(surfaces(scene)).sum(1) + 1e-6
    return float(np.average(np.arange(len(per_row)) + 0.5, weights=per_row)) / len(per_row) * scene.size[1]


def rulers(scene: Scene, erased: Sequence[Box] = ()) -> list[Ruler]:
    """A `Ruler` for each real person or object of known size on the ground.

    A person in a wide box may be crouching, and gets twice the spread.
    """
    found = []
    for name, box in grounded(scene, erased):
        if name == "person" and box.height > 1.7 * box.width:
            found.append(Ruler(box.foot, box.height, _PERSON_SPREAD * (1 if box.height > 2.3 * box.width else 2)))
        elif name in KNOWN_SIZES.keys() - _FURNITURE:
            metres, spread = KNOWN_SIZES[name]
            found.append(Ruler(box.foot, box.height * ADULT / metres, spread))
    return found


def grounded(scene: Scene, erased: Sequence[Box] = ()) -> list[tuple[str, Box]]:
    """The detections that are in view from top to bottom, with ground beneath them."""
    ground = ground_of(surfaces(scene))
    to_grid = Transform.between(scene.size, size_of(ground))
    return [
        (name, box)
        for name, box in detections(scene, erased)
        if box.y0 >= 2
        and box.y1 <= scene.size[1] - 3
        and (to_grid.box(Box(box.x0, box.y1, box.x1, box.y1 + 2 / to_grid.sy)).crop(ground) > 0.5).any()
    ]


def _standable(chances: Array) -> Array:
    """From `surfaces` to the probability of ground in each cell, without stray patches or the ground among rails.

    Pavement among rails is kept, since it may be a platform.
    """
    among_rails = cv2.blur(chances[..., RAILS], (29, 9)) > 0.12
    ground = np.where(among_rails, chances[..., PAVEMENT], ground_of(chances))
    # Real ground has a middle that is beyond doubt. The blotches that the network sees on water and walls have none.
    islands = cv2.connectedComponents((ground > 0.5).astype(np.uint8))[1]
    return ground * np.isin(islands, [0, *islands[cv2.blur(ground, (4, 4)) > 0.92]])


def _shows_anything(scene: Scene) -> bool:
    """Whether the view has any edges. The network takes a blank picture for snow or concrete."""
    return ridge_width(scene.ridges) > 0
