"""What a depth pass says of a scene: its camera, its ground on every level, and how far away everything is."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from compositor.analysis.depth_planes import Flat, Samples, flats, rays_of
from compositor.analysis.estimate import estimate, likely_focal
from compositor.analysis.floors import HIGHEST_TERRACE, floors, has_headroom
from compositor.analysis.lens import Lens, lens_of
from compositor.analysis.scene import Arrays, Scene
from compositor.core.depth import PRECISION, Depth, Rays, Rises
from compositor.core.geometry import Array, Size, resize, size_of
from compositor.core.known import CAMERA_HEIGHTS
from compositor.core.photo import PhotoError
from compositor.networks.classes import GROUNDS, SURFACES

CELL = 4
"""The side of a cell of the ground's maps, in the view's pixels."""
NO_GROUND = (
    "The depth pass shows no level ground. It must hold the distance from a perspective camera that does not look "
    "straight down, in metres, and not inverted or tone-mapped."
)

# These were set by eye, on rendered scenes.
_UNEVEN = 0.02
"""The relative error allowed to depths on ground that is no true plane, such as a lawn."""
_MOST_ROLL = 0.2
"""The most that a level plane's horizon may slope."""
_HIGHEST_HORIZON = -12
"""In photo heights. A plane that vanishes higher up is a wall."""
_SAME_HORIZON = 0.03
_FLUSH = 0.04
"""What is within this many metres of a floor is part of it."""
_THIN = 7
"""The ground goes on behind whatever is narrower than this many samples."""
_SEE_THROUGH = 0.45
"""The least share of it that must show around there. Less shows through a tree's crown."""
_TRUSTED_ON_WATER = 0.5
"""The network may rule out level surfaces as water if it recognises this share of the floors as ground."""


class Survey(NamedTuple):
    """Maps are (rows, columns), with about CELL of the view's pixels to a cell. Rows are in photo heights."""

    lens: Lens
    camera_height: float
    """In metres above the main ground."""
    rays: Rays | None
    floor: Array
    """The share of each cell that shows a floor."""
    standable: Array
    """From 0 to 1: whether feet in each cell would be on a floor, with room for the body."""
    rises: Array
    """As in `Rises`."""
    bases: Array
    """The base row of what each cell shows."""

    @property
    def reach(self) -> float:
        """As in `Depth`."""
        return self.camera_height * self.lens.focal / math.cos(self.lens.pitch)

    def pinned(self, picture: str) -> Depth:
        """What a document keeps of the pass that is stored under this name."""
        return Depth(
            picture=picture,
            horizon=self.lens.horizon,
            tilt=self.lens.tilt,
            reach=self.reach,
            camera_height=self.camera_height,
            rises=Rises.of(self.rises),
            rays=self.rays,
        )


def survey(scene: Scene) -> Survey | None:
    """None without a depth pass. Worked out once, and stored. Raises PhotoError if the pass cannot be used."""
    if not scene.known.depth:
        return None
    found = scene.derived("survey", lambda: _surveyed(scene))
    rays = Rays(*found["rays"].tolist()) if found["rays"].size else None
    maps = (found[name] for name in ("floor", "standable", "rises", "bases"))
    return Survey(Lens(*found["lens"].tolist()), float(found["camera_height"]), rays, *maps)


def points_of(scene: Scene, found: Survey) -> Array:
    """(h, w, 3) float32, spanning the photo: metres right, up from the main ground, and forward. NaN for the sky."""
    return _points(_samples(scene).along_axis(found.rays), found.lens, found.camera_height)


def grid_of(scene: Scene) -> Size:
    """The size of the ground's maps."""
    return scene.size[0] // CELL, scene.size[1] // CELL


def _samples(scene: Scene) -> Samples:
    return Samples.of(scene.depth_pass(), scene.photo_size[0] / scene.photo_size[1], scene.size[1])


def _points(samples: Samples, lens: Lens, camera_height: float) -> Array:
    depths = 1 / np.where(samples.inverse > 0, samples.inverse, np.float32(np.nan))
    points = lens.directions(samples.x - samples.aspect / 2, samples.y) * depths[..., None]
    points[..., 1] += camera_height
    return points


def _surveyed(scene: Scene) -> Arrays:
    samples = _samples(scene)
    rays = rays_of(samples)
    samples = samples.along_axis(rays)
    smooth = samples.smoothed()
    size = size_of(samples.inverse)
    marked = resize(scene.known.ground.grid(), size) > 127 if scene.known.ground else None
    chances = estimate(scene)["surfaces"]
    likely_ground = resize(chances[..., : len(GROUNDS)].sum(-1), size)

    weights = 0.3 + 0.7 * likely_ground if marked is None else 0.02 + marked
    planes = flats(smooth, weights)
    ground = _main_ground(scene, planes) or _main_ground(scene, flats(smooth, weights, _UNEVEN))
    if not ground:
        raise PhotoError(NO_GROUND)
    lens = lens_of(scene, ground, planes or [ground], rays)
    height = lens.height_above(ground)
    if not CAMERA_HEIGHTS[0] < height < CAMERA_HEIGHTS[1] / 2:
        raise PhotoError(f"The depth pass puts the camera {height:,.2f} m above the ground. It must be in metres.")

    walkable, bearing = floors(_points(smooth, lens, height), smooth.inverse, height)
    if marked is not None:
        walkable = marked
    elif (likely_ground[walkable] > 0.5).sum() > _TRUSTED_ON_WATER * walkable.sum():
        walkable = walkable & (resize(chances[..., SURFACES.index("backdrop")].copy(), size) < 0.9)
    maps = _maps(samples, smooth, lens, ground, walkable, bearing, grid_of(scene))
    return {"lens": np.array(lens), "camera_height": np.array(height), "rays": np.array(rays or []), **maps}


def _main_ground(scene: Scene, planes: list[Flat]) -> Flat | None:
    """The largest level plane, unless that is a roof."""
    level = [
        flat
        for flat in planes
        if abs(flat.across) < _MOST_ROLL * flat.down and _HIGHEST_HORIZON < flat.horizon < 1 and flat.share > 0
    ]
    if scene.known.horizon is not None:
        stated = scene.known.horizon / scene.photo_size[1]
        level = [flat for flat in level if _same_horizon(flat.horizon, stated)] or level
    # To a camera that looks up, walls recede as the ground does, to a horizon far above the picture.
    if any(flat.horizon > 0.5 and flat.share > 0.01 for flat in level):
        level = [flat for flat in level if flat.horizon > 0]
    if not level:
        return None
    largest = max(level, key=lambda flat: flat.share)
    lens = Lens(likely_focal(scene), math.atan((0.5 - largest.horizon) / likely_focal(scene)), largest.horizon)
    streets = [
        flat
        for flat in level
        if _same_horizon(flat.horizon, largest.horizon)
        and flat.share > largest.share / 4
        and lens.height_above(flat) > lens.height_above(largest) + HIGHEST_TERRACE
    ]
    return max(streets, key=lambda flat: flat.share, default=largest)


def _same_horizon(first: float, second: float) -> bool:
    return abs(first - second) < _SAME_HORIZON * (1 + abs(second))


def _maps(
    samples: Samples, smooth: Samples, lens: Lens, ground: Flat, walkable: Array, bearing: Array, grid: Size
) -> Arrays:
    """The maps of a `Survey`, from the (h, w) masks of `Floors`."""
    height = lens.height_above(ground)
    below_horizon = np.broadcast_to(samples.y - ground.horizon, walkable.shape)
    main = ground.down * below_horizon
    on_floor = main
    # Beside a thin thing, a median is that of the next row.
    bearing = bearing & (np.abs(samples.inverse - smooth.inverse) < PRECISION * smooth.inverse)
    if bearing.any():
        # Where no floor shows, the nearest one that does goes on: level, or as it was near and above the horizon.
        nearest = tuple(distance_transform_edt(~bearing, return_distances=False, return_indices=True))
        seen = smooth.inverse[nearest]
        was_below = below_horizon[nearest]
        scale = np.where(was_below > 0.005, seen / was_below.clip(0.005), ground.down)
        on_floor = seen + scale * (below_horizon - was_below)
        walkable = walkable | walkable[nearest] & _flush(samples.inverse, on_floor, height)
    floor = walkable & _flush(samples.inverse, on_floor, height)
    behind_thin = cv2.morphologyEx(walkable.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((_THIN, _THIN))) > 0
    behind_thin &= cv2.blur(floor.astype(np.float32), (_THIN, _THIN)) > _SEE_THROUGH
    underfoot = (walkable | behind_thin & (samples.inverse > on_floor)) & (on_floor > 0)

    # Each cell's own sample, and how far its centre is below that.
    centres = [(np.arange(side) + 0.5) / side for side in grid]
    columns = np.abs(samples.x.T / samples.aspect - centres[0]).argmin(0)
    rows = np.abs(samples.y - centres[1]).argmin(0)
    cells = np.ix_(rows, columns)
    lower = centres[1][:, None] - samples.y[rows]
    rises = (on_floor - main)[cells] / ground.down
    rises += np.where(below_horizon[cells] > 0.005, rises / below_horizon[cells].clip(0.005), 0) * lower
    rises[np.abs(rises) < PRECISION * below_horizon[cells]] = 0

    standable = resize(underfoot.astype(np.float32), grid) * underfoot[cells]
    feet = _points(Samples(on_floor[cells], samples.x[:, columns], samples.y[rows], samples.aspect), lens, height)
    things = _points(samples, lens, height)[~floor & (samples.inverse > 0)]
    standable[standable > 0] *= has_headroom(feet[standable > 0], things)
    return {
        "floor": resize(floor.astype(np.float32), grid),
        "standable": standable,
        "rises": rises.astype(np.float32),
        "bases": (ground.horizon + smooth.inverse[cells] / ground.down).astype(np.float32),
    }


def _flush(inverse: Array, on_floor: Array, camera_height: float) -> Array:
    """(h, w) bool: where the pass shows the floor itself. Both arrays hold one over a depth."""
    return np.abs(inverse - on_floor) < (_FLUSH / camera_height + PRECISION) * on_floor
