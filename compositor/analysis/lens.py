"""The camera that made a depth pass, from the planes in it and from what the user says.

Lengths in the picture are in photo heights. A depth pass fixes the horizon, and the product of the focal length and
the camera's height. Walls tell a tilted camera from a shifted lens, since they all pass through the point where
verticals meet.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from compositor.analysis.depth_planes import Flat
from compositor.analysis.estimate import likely_focal, stated_focal
from compositor.analysis.scene import Scene
from compositor.analysis.verticals import is_tilted
from compositor.core.depth import Rays
from compositor.core.geometry import Array

_FOCALS = (0.25, 12)
"""The range of a focal length that is worked out from walls."""
_SAME_TILT = 0.02
"""Tilts that differ by less than this count as one: about a degree of pitch."""
_FACING = 0.15
"""A plane that faces the camera less than this, as a side wall or a floor does, says nothing of the verticals."""


class Lens(NamedTuple):
    focal: float
    pitch: float
    """In radians, positive when looking down."""
    horizon: float

    @property
    def tilt(self) -> float:
        """As in `Plane`."""
        return math.sin(self.pitch) * math.cos(self.pitch) / self.focal

    def height_above(self, flat: Flat) -> float:
        """The camera's height in metres above a level plane."""
        return math.cos(self.pitch) / (self.focal * flat.down)

    def directions(self, x: Array, y: Array) -> Array:
        """(..., 3): right, up and forward along each ray, for a metre of depth. `x` is from the middle column."""
        right, down = np.broadcast_arrays(x / self.focal, (y - self.horizon) / self.focal - math.tan(self.pitch))
        sine = math.sin(self.pitch)
        cosine = math.cos(self.pitch)
        return np.stack([right, -sine - down * cosine, cosine - down * sine], -1)


def lens_of(scene: Scene, ground: Flat, flats: list[Flat], rays: Rays | None) -> Lens:
    """The camera of a pass that has these planes, of which `ground` is the main level one."""
    horizon = ground.horizon
    focal = stated_focal(scene)
    if rays:
        focal = focal or rays.focal
        return Lens(focal, math.atan((rays.y - horizon) / focal), horizon)
    drop = 0.5 - horizon
    height = scene.known.camera_height
    tilt = _tilt_of_walls(flats, horizon, focal)
    if focal and tilt is not None:
        return Lens(focal, _pitch_from(tilt, focal, horizon), horizon)

    if tilt is not None:
        tilted = abs(tilt) > _SAME_TILT / 2
    elif focal and height:
        measured = 1 / (ground.down * height)
        tilted = abs(math.hypot(focal, drop) - measured) < abs(focal - measured)
    else:
        tilted = is_tilted(scene.view, horizon, likely_focal(scene))
    if not focal and height:
        focal = _root((ground.down * height) ** -2 - (drop**2 if tilted else 0))
    if not focal and tilt is not None:
        focal = _root(drop * (1 / tilt - drop)) if tilted else _focal_of_corners(flats, horizon)
    focal = focal or likely_focal(scene)
    return Lens(focal, math.atan(drop / focal) if tilted else 0, horizon)


def _tilt_of_walls(flats: list[Flat], horizon: float, focal: float | None) -> float | None:
    """The `Plane.tilt` that most of the upright planes agree on. None if there are none."""

    def possible(tilt: float) -> bool:
        if abs(tilt) < _SAME_TILT / 2:
            return True
        if focal:
            return (
                abs(2 * tilt * focal) < 1.02 and 0 < horizon + focal * math.tan(_pitch_from(tilt, focal, horizon)) < 1
            )
        return _root((0.5 - horizon) * (1 / tilt - 0.5 + horizon)) is not None

    farthest = min(flat.nearness for flat in flats)
    votes = []
    for flat in flats:
        ahead = flat.constant + flat.down * horizon
        # Some renderers give the sky the depth of the far clipping plane.
        is_sky = flat.nearness == farthest and math.hypot(flat.across, flat.down) < 1e-4 * flat.nearness
        if abs(ahead) > _FACING * flat.nearness and not is_sky and possible(-flat.down / ahead):
            votes.append((-flat.down / ahead, flat.share))
    if not votes:
        return None
    tilts, shares = np.transpose(votes)
    agreeing = np.abs(tilts[:, None] - tilts) < _SAME_TILT
    best = agreeing[(agreeing @ shares).argmax()]
    return float(np.average(tilts[best], weights=shares[best]))


def _pitch_from(tilt: float, focal: float, horizon: float) -> float:
    """The pitch that gives this tilt: a shallow one or a steep one, whichever needs less shift of the lens."""
    centred = Lens(focal, math.atan((0.5 - horizon) / focal), horizon)
    if abs(tilt) < _SAME_TILT / 2 < abs(centred.tilt):
        return 0
    if abs(centred.tilt - tilt) < _SAME_TILT:
        return centred.pitch
    shallow = math.asin(min(max(2 * tilt * focal, -1), 1)) / 2
    return min(shallow, math.pi / 2 - shallow, key=lambda pitch: abs(pitch - centred.pitch))


def _focal_of_corners(flats: list[Flat], horizon: float) -> float | None:
    """For a level camera, the focal length at which the two largest walls that recede both ways are at right angles."""
    walls = [
        flat
        for flat in flats
        if abs(flat.down) < _SAME_TILT * flat.nearness
        and min(abs(flat.across), abs(flat.constant + flat.down * horizon)) > _FACING * flat.nearness
    ]
    for first, second in combinations(walls, 2):
        if focal := _root(-first.constant * second.constant / (first.across * second.across)):
            return focal
    return None


def _root(square: float) -> float | None:
    """The focal length with this square, if it is a plausible one."""
    return math.sqrt(square) if _FOCALS[0] ** 2 < square < _FOCALS[1] ** 2 else None
