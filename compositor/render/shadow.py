"""A person's shadow: the darkening around their feet, and the sun's shadow along the ground and up walls."""

import math
import zlib

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from compositor.core.document import Person
from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of, warp
from compositor.core.light import Light
from compositor.render.body import Footing, footing
from compositor.render.contact import contact_shapes
from compositor.render.layers import outline, to_bytes
from compositor.render.stage import Perspective, Stage

_DETAIL = 200
"""Shadows are smooth, so they are drawn for a person at most this many pixels tall, and then resized."""
_LARGEST_CANVAS = 900
_THICKNESS = (0.035, 0.085)
"""Half the thickness, front to back, of a leg with its shoe and of a trunk, in heights of the person."""
_THINNEST = 0.007
"""Half the least thickness of a shadow in the picture, in heights. A thinner one would not join the soles."""
_WALL_REACH = 0.55
"""How far from a person a wall is still dimmed, in their heights. This and the next were set by eye."""
_WALL_SHIFT = 0.14
_SUBPIXEL = 4
"""Ellipses are drawn to 2 ** -_SUBPIXEL of a pixel."""


def shadow_span(person: Person, stage: Stage) -> Box | None:
    """The part of the photo that a person's shadow may touch. None on a stage without a light."""
    if not (light := stage.light):
        return None
    sun, reach = _sun(person, stage, light)
    climbs = bool(stage.ground and (sun or _shades_walls(light)))
    return _extent(person, stage.perspective(person), reach, climbs)


def _sun(person: Person, stage: Stage, light: Light) -> tuple[float, Array]:
    """The strength of their cast shadow, and how far right and nearer it reaches, in their heights."""
    sun = light.strength * stage.sun_on(person)
    angle = math.radians(light.direction)
    return sun, np.array([math.cos(angle), math.sin(angle)]) * (light.length if sun else 0)


def _shades_walls(light: Light) -> bool:
    return bool(light.wall_shade and light.contact)


def shadow_of(person: Person, cutout: Array, stage: Stage) -> tuple[Box, Array] | None:
    """A person's contact and cast shadow: a window of whole pixels in the photo, and the (h, w) uint8 strength there.

    `cutout` is (h, w, 4) uint8. None if no shadow falls inside the photo.
    """
    light = stage.light
    whole = shadow_span(person, stage)
    if not (light and whole and whole.snapped(stage.size).area):
        return None
    view = stage.perspective(person)
    sun, reach = _sun(person, stage, light)
    angle = math.radians(light.direction)
    shades_walls = _shades_walls(light)
    rows = min(max(person.look.rows, person.height), _DETAIL)
    zoom = min(rows / person.height, 2, _LARGEST_CANVAS / max(whole.width, whole.height))
    canvas = (math.ceil(whole.width * zoom), math.ceil(whole.height * zoom))
    to_canvas = Transform.into(whole, canvas)
    box = to_canvas.box(person.box)
    body = outline(person, cutout, box)
    feet = footing(body, view.squash)

    shadow = np.zeros(canvas[::-1], np.float32)
    near = to_canvas.box(_extent(person, view, np.zeros(2), climbs=False)).snapped(canvas)
    onto = np.array([[box.width / body.shape[1], 0, box.x0 - near.x0], [0, box.height / len(body), box.y0 - near.y0]])
    soles = cv2.warpAffine(feet.soles, onto, size_of(near.crop(shadow)))
    shapes = contact_shapes(soles, box.height, view.squash, light.direction)
    profile = np.array(light.contact_profile, np.float32)
    near.crop(shadow)[:] = 1 - np.exp(-light.contact * np.tensordot(profile, shapes, 1))
    ground = stage.cover(stage.ground, whole, canvas) if stage.ground and (sun or shades_walls) else None
    if shades_walls and ground is not None:
        dimming = light.contact * light.walls * light.wall_shade * _on_walls(body, box, ground, view, angle, to_canvas)
        shadow = 1 - (1 - shadow) * np.exp(-dimming)
    if sun:
        cast = _softened(_slices(person, body, feet, view, reach, to_canvas, canvas), light.softness * box.height, view)
        if ground is not None:
            cast = _up_walls(cast, ground, view, reach, to_canvas)
        if stage.shade and not light.by_hand:
            cast *= 1 - stage.cover(stage.shade, whole, canvas)
        shadow = 1 - (1 - shadow) * (1 - sun * cast)
    if person.footing:
        shadow = _ruffled(shadow, person.footing * box.height, zlib.crc32(person.segment.encode()))
    if person.retouch.motion:
        shadow = cv2.blur(shadow, (round(person.retouch.motion * box.height) | 1, 1))
    return on_photo(to_bytes(shadow * person.retouch.opacity), whole, stage.size)


def on_photo(values: Array, span: Box, size: Size) -> tuple[Box, Array] | None:
    """Resample a uint8 canvas that spans the box `span` onto a photo of `size`.

    Returns the window that its non-zero part covers, and the values there; or None if that is empty.
    """
    to_photo = Transform.into(span, size_of(values)).inverse
    window = to_photo.box(Box.around(values).padded(1, 1)).overlapping(span).snapped(size)
    if not (values.any() and window.area):
        return None
    return window, warp(values, span, window, how=cv2.INTER_LINEAR)


def _extent(person: Person, view: Perspective, reach: Array, climbs: bool) -> Box:
    """The part of the photo that the shadow may touch."""
    x, y, growth = (values.tolist() for values in view.to_photo(*np.outer(reach, [0, 1])))
    margin = person.height * max(growth)
    span = Box(min(x), min(y), max(x), max(y)).padded(
        person.box.width + 0.55 * margin, (0.15 + 0.7 * view.squash) * margin
    )
    return span._replace(y0=min(span.y0, person.box.y0)) if climbs else span


def _slices(
    person: Person, body: Array, feet: Footing, view: Perspective, reach: Array, to_canvas: Transform, canvas: Size
) -> tuple[Array, Array]:
    """The sun's shadow on the canvas, and the height, from 0 to 1, of what casts each part of it.

    A flat cut-out lit from the side would cast a line. So each level slice of a limb is taken for an ellipse, and
    is moved along the ground by `reach` for each unit of its height.
    """
    steps = np.diff((body > 0.5).astype(np.int8), prepend=0, append=0)
    rows, starts = np.nonzero(steps > 0)
    _, ends = np.nonzero(steps < 0)
    middles = (starts + ends) / 2
    # Each foot is on its own row of the ground, and the trunk is between them.
    between = np.interp(rows / len(body), [0.45, 0.85], [0, 1])
    below = between * feet.ground[middles.astype(int)] + (1 - between) * feet.ground.mean() - 0.01 * len(body)
    in_photo = Transform.into(person.box, size_of(body)).inverse
    right, nearer, _ = view.to_ground(middles * in_photo.sx + in_photo.dx, below * in_photo.sy + in_photo.dy)
    above = (below - rows).clip(0) / len(body)
    x, y, growth = view.to_photo(right + above * reach[0], nearer + above * reach[1])
    across = (ends - starts) / 2 * in_photo.sx
    deep = np.clip(1.2 * across / person.height, *_THICKNESS) * view.squash
    deep = np.maximum(deep, _THINNEST) * person.height * growth
    ellipses = np.column_stack([x, y, across * growth, deep]) * (2 * to_canvas[:2]) + (
        to_canvas.dx - 0.5,
        to_canvas.dy - 0.5,
        0,
        0,
    )
    heights = np.zeros(canvas[::-1], np.uint8)
    for (column, row, wide, high), height in zip(
        np.rint(ellipses * 2**_SUBPIXEL).astype(int).tolist(), above, strict=True
    ):
        cv2.ellipse(
            heights, (column, row), (wide, high), 0, 0, 360, 1 + round(254 * min(height, 1)), -1, shift=_SUBPIXEL
        )
    return (heights > 0).astype(np.float32), heights / np.float32(255)


def _softened(slices: tuple[Array, Array], penumbra: float, view: Perspective) -> Array:
    """Crisp at the feet, and blurred by `penumbra` pixels at the head, as the sun's width makes it."""
    result = np.zeros_like(slices[0])
    window = _touched(slices[0], 4 * penumbra + 3)
    cast, heights = (window.crop(layer) for layer in slices)

    def blurred(layer: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(layer, (0, 0), max(sigma, 0.5), sigmaY=max(sigma * view.squash, 0.5))

    def widely(layer: Array) -> Array:
        """Blurred across on fewer columns, which is as good and far quicker."""
        width, height = size_of(layer)
        narrow = resize(layer, (math.ceil(width / max(penumbra // 2, 1)), height))
        across = max(2 * penumbra, 0.5) * narrow.shape[1] / width
        return resize(
            cv2.GaussianBlur(narrow, (0, 0), across, sigmaY=max(2 * penumbra * view.squash, 0.5)), (width, height)
        )

    far = widely(heights) / (widely(cast) + 1e-4)
    window.crop(result)[:] = (1 - far) * blurred(cast, 0.3 * penumbra) + far * blurred(cast, penumbra)
    return result


def _touched(shadow: Array, margin: float) -> Box:
    """The whole pixels of an (h, w) shadow that are within `margin` of its non-zero part."""
    return Box.from_xywh(*cv2.boundingRect((shadow > 0).view(np.uint8))).padded(margin, margin).snapped(size_of(shadow))


def _up_walls(cast: Array, ground: Array, view: Perspective, reach: Array, to_canvas: Transform) -> Array:
    """The `cast` shadow, continued up whatever is not `ground`. All three are (h, w) from 0 to 1, on the canvas.

    What is not ground is taken to be upright, and to stand on the nearest ground below. A point on it is in shadow if
    the sun's ray through it would have gone on to shadowed ground.
    """
    solid = ground < 0.5
    foot = to_canvas.point(view.foot)
    if not solid.any() or Box(*foot, *foot).padded(3, 3).crop(solid).all():
        return cast
    bases = _bases(solid)
    # Only what stands on a row that the shadow crosses can be in its way.
    crossed = _touched(cast, 1)
    # The mask's edge is rough, and would make the shadow's edge jagged. The blur takes in some ground beside a wall.
    sigma = 0.012 * view.height * to_canvas.sy + 0.3
    by_wall = cv2.erode(ground, np.ones((2 * math.ceil(3 * sigma) + 1,) * 2)) < 1
    rows, columns = np.divmod(np.flatnonzero(by_wall & (bases >= crossed.y0) & (bases < crossed.y1)), cast.shape[1])
    bases = bases[rows, columns].astype(np.float32)
    to_photo = to_canvas.inverse
    right, nearer, growth = view.to_ground(
        (columns.astype(np.float32) + 0.5) * to_photo.sx + to_photo.dx, (bases + 0.5) * to_photo.sy + to_photo.dy
    )
    above = (bases - rows.astype(np.float32)) * to_photo.sy / (view.height * growth)
    across, along = reach.tolist()
    x, y, _ = view.to_photo(right + above * across, nearer + above * along)
    x, y = x * to_canvas.sx + to_canvas.dx - 0.5, y * to_canvas.sy + to_canvas.dy - 0.5
    hit = (x > crossed.x0 - 1) & (x < crossed.x1) & (y > crossed.y0 - 1) & (y < crossed.y1)
    hit &= right * across + nearer * along > 0
    climbed = np.zeros_like(cast)
    climbed[rows[hit], columns[hit]] = map_coordinates(cast, [y[hit], x[hit]], order=1)
    result = ground * cast
    window = _touched(climbed, 8 * sigma + 2)
    window.crop(result)[:] += (1 - window.crop(ground)) * cv2.GaussianBlur(window.crop(climbed), (0, 0), sigma)
    return result


def _bases(solid: Array) -> Array:
    """For each pixel of an (h, w) bool mask of what is not ground: the row of the nearest ground below, or h."""
    levels = np.arange(len(solid), dtype=np.int16)[:, None]
    return np.minimum.accumulate(np.maximum(solid * np.int16(len(solid)), levels)[::-1])[::-1]


def _on_walls(body: Array, box: Box, ground: Array, view: Perspective, angle: float, to_canvas: Transform) -> Array:
    """(h, w) from 0 to 1: the share of soft light that an outline in `box` keeps from walls and furniture close by.

    `ground` is as in `_up_walls`, and `angle` is the light's direction in radians.
    """
    canvas = size_of(ground)
    coarse = (max(canvas[0] // 4, 1), max(canvas[1] // 4, 1))
    to_photo = to_canvas.inverse
    nearer = view.to_ground(np.zeros(1), np.arange(len(ground)) * to_photo.sy + to_photo.dy)[1]
    by_base = np.exp(-np.square(np.append(nearer, np.inf) / _WALL_REACH), dtype=np.float32)
    # The distance is read from where a wall meets the floor, which the mask gives only roughly.
    close = resize(by_base.take(_bases(ground < 0.5)) * (1 - ground), coarse)
    foot = (box.foot[0] + _WALL_SHIFT * box.height * math.cos(angle), box.y1)
    place = Transform.between(canvas, coarse).box(Box.standing(foot, box.width, 0.8 * box.height))
    hidden = cv2.GaussianBlur(warp(body, place, Box(0, 0, *coarse), how=cv2.INTER_LINEAR), (0, 0), 0.09 * place.height)
    return resize(hidden * cv2.GaussianBlur(close, (0, 0), 0.05 * place.height), canvas)


def _ruffled(shadow: Array, blade: float, seed: int) -> Array:
    """An (h, w) shadow, whose pixels it shifts up and down at random, as on grass `blade` pixels high."""
    width, height = size_of(shadow)
    lumps = np.random.default_rng(seed).random((math.ceil(height / max(blade, 2)) + 1, width), np.float32)
    window = _touched(shadow, 2 * blade + 2)
    rows, columns = (window.crop(grid) for grid in np.broadcast_arrays(*np.indices(shadow.shape, np.float32, True)))
    rows = rows + blade * (1.6 * window.crop(resize(lumps, (width, height))) - 0.5)
    window.crop(shadow)[:] = cv2.remap(shadow, np.ascontiguousarray(columns), rows, cv2.INTER_LINEAR)
    return shadow
