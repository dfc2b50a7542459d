"""Where people can sit: found in a depth pass or among the detected furniture, or under a click.

Every threshold here was set by eye.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from compositor.analysis.depth import base_rows
from compositor.analysis.ground_map import GroundMap, detections, plane
from compositor.analysis.prediction import trait
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import BACKDROP, STAIRS, surfaces
from compositor.core.document import ADULT
from compositor.core.geometry import Array, Box, Point, resize, size_of
from compositor.core.spots import Spot
from compositor.where.floor_plan import FloorPlan
from compositor.where.layout import UNCONSTRAINED, Constraints
from compositor.where.measured_seats import Seat, Surfaces
from compositor.where.room import ASPECT, areas, overlaps, shortest

_FURNITURE = {"bench", "chair", "couch"}
_SEAT = 0.45
"""A seat's height in metres."""
_STEP_SEAT = 0.3
"""That of the two steps between a sitter and their feet."""
_BACKED = (0.6, 1.35)
"""The range of the height of a seat with its back, in metres."""
_PLACE = 0.62
"""The metres of a seat that one person takes."""
_SITTING = 0.78
"""A sitter's height, as a share of their standing height."""
_LOOKS_A_SEAT = 0.2
"""The least mean of the network's `seat` trait over a piece of furniture."""
_OBSTRUCTED = 0.12
"""A seat is not plain to see if something as near covers this share of its box."""
_WALL = 1.5
"""A backless top that is shorter than this many metres may be a table, unless it looks like a seat."""
_TURNED_AWAY = -0.45
"""The sine of the heading beyond which a sitter would show their back."""
_MOST_DOUBTS = 2
"""For a seat that is taken only because the user asks for sitting people."""
_MOST_OVERLAP = 0.45
_ELBOW_ROOM = 0.12
_WAY_PAST = 0.8
"""What is left free to each side of a sitter, in their heights: on a seat with a back, and on steps or a wall."""
_BACK_PREFERRED = 0.5
"""A seat with a back comes earlier in the random order by this share of it."""
_IN_FRONT = 0.7
"""What is this many metres nearer than a seat hides its sitter."""
_TOWARDS_CAMERA = 90.0


class NoSeatError(ValueError):
    """Nobody can sit where the user clicked. The text is for them."""


class _Place(NamedTuple):
    spot: Spot
    doubts: int
    """How many signs there are that it is hidden, faces away, or is no seat."""
    has_back: bool


class _Furniture(NamedTuple):
    """A detected seat, seen from the front."""

    box: Box
    middle: Point
    slope: float
    """How many rows the seat drops for each column."""
    heading: float
    doubts: int


def find_seats(
    scene: Scene, random: np.random.Generator, constraints: Constraints = UNCONSTRAINED, eager: bool = False
) -> list[Spot]:
    """The free seats that are plain to see, in random order. If `eager`, doubtful ones follow them."""
    ground_map = constraints.ground_map(scene)
    plan = FloorPlan.of(scene, ground_map)
    if ground_map.exact:
        found = list(_measured(scene, ground_map, plan, random))
    else:
        found = [*_on_furniture(scene, ground_map, plan, constraints), *_on_steps(scene, ground_map, random)]
    found.sort(key=lambda place: (place.doubts, random.random() - _BACK_PREFERRED * place.has_back))
    permitted = constraints.permitted(size_of(ground_map.ground))
    taken = np.array([*constraints.people, *ground_map.people]).reshape(-1, 4)
    spots = []
    for spot, doubts, has_back in found:
        body = Box.standing(spot.box.foot, spot.box.width, _SITTING * spot.box.height)
        if doubts > (_MOST_DOUBTS if eager else 0) or body.margin(scene.size) < 0 or body.height < shortest(scene):
            continue
        feet = ground_map.to_view.inverse.box(Box(*body.foot, *body.foot).padded(0.5, 0.5))
        is_free = (overlaps(np.array([body]), taken) < _MOST_OVERLAP * np.minimum(body.area, areas(taken))).all()
        is_behind_somebody = any(body.overlap(real) and real.y1 > body.y1 for real in ground_map.people)
        if is_free and not is_behind_somebody and feet.crop(permitted).all():
            spots.append(spot)
            beside = (_ELBOW_ROOM if has_back else _WAY_PAST) * spot.box.height
            taken = np.vstack([taken, body.padded(beside, 0 if has_back else beside / 3)])
    return spots


def seat_at(scene: Scene, point: Point, constraints: Constraints = UNCONSTRAINED) -> Spot:
    """The spot of somebody who sits on this point of the view. Raises NoSeatError."""
    ground_map = constraints.ground_map(scene)
    plan = FloorPlan.of(scene, ground_map)
    if ground_map.exact:
        spot = _clicked_in_pass(scene, ground_map, plan, point)
    else:
        spot = _clicked(scene, ground_map, plan, point, constraints)
    if spot.box.height < shortest(scene):
        raise NoSeatError("That seat is too far away for anybody to be seen on it. Pick a nearer one.")
    return spot


def _clicked_in_pass(scene: Scene, ground_map: GroundMap, plan: FloorPlan, point: Point) -> Spot:
    shapes = Surfaces(scene, plan.focal)
    top = shapes.point_at(point)
    if np.isnan(top).any():
        raise NoSeatError("There is nothing to sit on at that point. Pick the top of a seat, step or low wall.")
    # At eye level a seat's top is a few pixels deep, so a click often lands on its back or its front.
    nearby = [seat for seat in shapes.seats_near(top) if seat.is_clear]
    seat = min(nearby, key=lambda seat: np.linalg.norm(seat.rest - top), default=None)
    if seat is None:
        seat = Seat(top, top + np.array([0, -_SEAT, _SEAT]), _TOWARDS_CAMERA, has_back=False, length=0, is_clear=False)
    return _spot_on(seat, ground_map, plan)


def _clicked(scene: Scene, ground_map: GroundMap, plan: FloorPlan, point: Point, constraints: Constraints) -> Spot:
    chances = _at(surfaces(scene), point, scene)
    under = [
        one
        for one in _furniture(scene, ground_map, plan, constraints)
        if Box(*point, *point).padded(1, 1).overlap(one.box)
    ]
    heading = min(under, key=lambda one: one.box.area).heading if under else _TOWARDS_CAMERA
    if point[1] > ground_map.plane.horizon and chances[STAIRS] < 0.5:
        return _above_ground(ground_map, point, heading)
    if chances[BACKDROP] > 0.5:
        raise NoSeatError("There is nothing to sit on at that point. Pick the top of a seat, step or low wall.")
    return _on_step(scene, ground_map, point)


def _measured(scene: Scene, ground_map: GroundMap, plan: FloorPlan, random: np.random.Generator) -> Iterator[_Place]:
    """Each seat in the depth pass with floor before it."""
    looks = trait(scene, "seat")
    shapes = Surfaces(scene, plan.focal)
    for seat in shapes.seats(random):
        spot = _spot_on(seat, ground_map, plan)
        assert spot.seat
        feet = Box(*spot.box.foot, *spot.box.foot).padded(spot.box.width / 2, spot.box.width / 2)
        if (ground_map.to_view.inverse.box(feet).crop(ground_map.ground) > 0.5).any():
            is_seat = seat.has_back or seat.length > _WALL or _at(looks, spot.seat, scene) > 0.5
            is_turned = math.sin(math.radians(seat.heading)) < _TURNED_AWAY
            is_hidden = shapes.point_at(spot.seat)[2] > seat.rest[2] + _IN_FRONT
            yield _Place(spot, (not is_seat) + is_turned + int(is_hidden), seat.has_back)


def _spot_on(seat: Seat, ground_map: GroundMap, plan: FloorPlan) -> Spot:
    camera_height = ADULT / ground_map.plane.slope

    def seen(point: Array, above: float = 0) -> Point:
        return plan.project(point[0], point[2], camera_height - point[1] - above)

    # Their body is above the seat, so that is where their scale is taken.
    floor = seat.feet[1] - seat.rest[1]
    height = seen(seat.rest, floor)[1] - seen(seat.rest, floor + ADULT)[1]
    return Spot(
        Box.standing(seen(seat.feet), ASPECT * height, height),
        heading=seat.heading,
        seat=seen(seat.rest),
        walking=False,
    )


def _on_furniture(scene: Scene, ground_map: GroundMap, plan: FloorPlan, constraints: Constraints) -> Iterator[_Place]:
    """Each place on the detected furniture."""
    for one in _furniture(scene, ground_map, plan, constraints):
        metre = ground_map.adult_at(one.box.foot) / ADULT
        places = max(int(one.box.width / (_PLACE * metre) - 0.4), 1)
        for offset in (np.arange(places) - (places - 1) / 2) * _PLACE * metre:
            seat = (one.box.centre[0] + float(offset), one.middle[1] + one.slope * float(offset))
            yield _Place(_above_ground(ground_map, seat, one.heading), one.doubts, has_back=True)


def _furniture(scene: Scene, ground_map: GroundMap, plan: FloorPlan, constraints: Constraints) -> Iterator[_Furniture]:
    """The detected seats that are about a seat's size where they stand."""
    found = detections(scene, constraints.erased)
    looks = resize(trait(scene, "seat"), scene.size)
    to_cells = ground_map.to_view.inverse
    for name, box in found:
        metre = ground_map.adult_at(box.foot) / ADULT
        if name not in _FURNITURE or min(metre, box.width, box.height) < 2:
            continue
        weights = box.crop(looks) + 0.02
        rows, columns = np.indices(weights.shape) + np.reshape(box.snapped(scene.size)[1::-1], (2, 1, 1)) + 0.5
        spread = np.cov(columns.ravel(), rows.ravel(), aweights=weights.ravel())
        slope = float(spread[0, 1] / spread[0, 0]) if name != "chair" else 0
        tall = (box.height - abs(slope) * box.width) / metre
        if not _SEAT * 0.7 < tall < 1.5 * _BACKED[1]:
            continue
        base = box.y1 - abs(slope) * box.width / 2
        middle = (box.centre[0], base - min(tall * 0.8, max(_SEAT, 0.48 * tall)) * metre)
        heading = float(plan.heading(middle[0], base, 1, slope)) + 90
        others = [other for _, other in found if other.iou(box) < 0.8 and other.y1 > box.y1 - 0.3 * box.height]
        before = to_cells.box(Box(box.x0, box.y1, box.x1, box.y1 + 0.15 * metre + 4)).crop(ground_map.ground)
        signs = [
            box.margin(scene.size) > 2,
            _BACKED[0] < tall < _BACKED[1],
            weights.mean() > _LOOKS_A_SEAT,
            all(other.overlap(box) < _OBSTRUCTED * box.area for other in others),
            before.size > 0 and before[-1].mean() > 0.6,
            # A bench's width shows which way it faces. Nothing shows a chair's.
            name != "chair" and box.width > 1.2 * box.height,
        ]
        doubts = sum(not sign for sign in signs)
        if name == "chair" and any(other.overlap(box.grown(1.3)) for other in others):
            # One of a set stands at a table, and most often has its back to the camera.
            doubts += _MOST_DOUBTS
        yield _Furniture(box, middle, slope, heading, doubts)


def _on_steps(scene: Scene, ground_map: GroundMap, random: np.random.Generator) -> Iterator[_Place]:
    """A few places on flights of steps that are wide enough to sit on and still be passed."""
    stairs = resize(surfaces(scene)[..., STAIRS].copy(), size_of(ground_map.ground))
    x, y = np.broadcast_arrays(*ground_map.centres)
    for cell in random.permutation(np.flatnonzero(stairs > 0.7))[:20]:
        spot = _on_step(scene, ground_map, (float(x.flat[cell]), float(y.flat[cell])))
        steps = spot.box._replace(y0=y.flat[cell]).padded(spot.box.width, 0)
        if (ground_map.to_view.inverse.box(steps).crop(stairs) > 0.5).all():
            yield _Place(spot, 0, has_back=False)


def _above_ground(ground_map: GroundMap, seat: Point, heading: float) -> Spot:
    """Somebody on a seat of the usual height above the ground plane."""
    foot = seat
    for _ in range(8):
        # Each round comes nearer to the row whose adult has their seat this far above it.
        foot = (seat[0], seat[1] + min(ground_map.adult_at(foot) * _SEAT / ADULT, ground_map.size[1]))
    height = ground_map.adult_at(foot)
    return Spot(Box.standing(foot, ASPECT * height, height), heading=heading, walking=False, seat=seat)


def _on_step(scene: Scene, ground_map: GroundMap, seat: Point) -> Spot:
    """Somebody on what need not be near the ground plane, at the size that the depth map gives."""
    base = float(_at(base_rows(scene, plane(scene)), seat, scene))
    height = float(ground_map.plane.height_at(max(base, seat[1])))
    foot = (seat[0], seat[1] + height * _STEP_SEAT / ADULT)
    return Spot(Box.standing(foot, ASPECT * height, height), heading=_TOWARDS_CAMERA, walking=False, seat=seat)


def _at(grid: Array, point: Point, scene: Scene) -> Array:
    """The value at a point of the view, of a grid that spans it."""
    column, row = (np.array(point) / scene.size * size_of(grid)).astype(int).clip(0, np.subtract(size_of(grid), 1))
    return grid[row, column]
