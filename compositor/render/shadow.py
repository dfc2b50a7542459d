"""A person's shadow: contact under each foot, a soft pool around them, and the sun's shadow along the ground."""

import math

import cv2
import numpy as np

from compositor.core.document import Light, Person
from compositor.core.geometry import Array, Box, Size, Transform, resize
from compositor.render.layers import to_bytes

_DETAIL = 200
"""Shadows are smooth, so they are drawn for a person this many pixels tall, and then resized."""
_CONTACT = 0.72


def foreshortening(row: float, horizon: float, side: float) -> float:
    """How much a length on the ground shrinks when it points at a camera whose focal length is the longer `side`."""
    return min(max((row - horizon) / side, 0.12), 0.8)


def shadow_of(person: Person, cutout: Array, light: Light, horizon: float, size: Size) -> tuple[Box, Array] | None:
    """A window of whole pixels in the photo, and the shadow's (h, w) uint8 strength there. None if it is outside."""
    tall = person.height
    squash = foreshortening(person.foot[1], horizon, max(size))
    angle = math.radians(light.direction)
    sun = light.strength * (1 if light.by_hand else person.look.sunlit)
    reach = np.array([math.cos(angle), math.sin(angle) * squash]) * light.length * bool(sun)
    x, y = person.box.foot
    span = Box(
        x + min(reach[0], 0) * tall,
        y + min(reach[1], 0) * tall,
        x + max(reach[0], 0) * tall,
        y + max(reach[1], 0) * tall,
    )
    window = span.padded(person.box.width / 2 + 0.45 * tall, (0.2 + 0.4 * squash) * tall).snapped(size)
    if not window.area:
        return None

    canvas = (math.ceil(window.width * _DETAIL / tall), math.ceil(window.height * _DETAIL / tall))
    box = Transform.into(window, canvas).box(person.box)
    alpha = cutout[:, ::-1, 3] if person.flip else cutout[..., 3]
    body = resize(alpha.astype(np.float32) / 255, (max(round(box.width), 2), max(round(box.height), 2)))
    soles, ground = _footing(body)

    def soften(layer: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(layer, (0, 0), sigmaX=sigma * _DETAIL, sigmaY=max(sigma * _DETAIL * squash, 0.7))

    marks = cv2.warpAffine(soles, np.array([[1, 0, box.x0], [0, 1, box.y0]]), canvas)
    contact = np.maximum(
        _CONTACT * soften(marks, 0.008), 0.5 * (1.8 * soften(_thicken(marks, 0.02, squash), 0.025)).clip(0, 1)
    )
    stance = np.zeros_like(marks)
    if (points := cv2.findNonZero((marks > 0.3).astype(np.uint8))) is not None:
        cv2.fillConvexPoly(stance, cv2.convexHull(points), 1.0)
    pool = light.ambient * soften(_thicken(stance, 0.1, squash), 0.085)
    shadow = 1 - (1 - contact) * (1 - pool)
    if sun:
        flat, far = _cast(body, box, ground, reach, squash, canvas)
        far = soften(_thicken(far, 0.06, squash), 0.04)
        cast = (1 - far) * soften(flat, 0.4 * light.softness) + far * soften(flat, light.softness)
        shadow = np.maximum(shadow, sun * cast)
    if person.retouch.motion:
        shadow = cv2.blur(shadow, (round(person.retouch.motion * _DETAIL) | 1, 1))
    return window, resize(to_bytes(shadow * person.retouch.opacity), (int(window.width), int(window.height)))


def _cast(
    body: Array, box: Box, ground: tuple[float, float], reach: Array, squash: float, canvas: Size
) -> tuple[Array, Array]:
    """The sun's shadow, and the height, from 0 to 1, of what casts each part of it.

    A flat cut-out lit from the side would cast a line. So each level slice of a limb is taken for an ellipse, and
    is moved along the ground by `reach` for each pixel of its height.
    """
    tilt, level = ground
    heights = np.zeros(canvas[::-1], np.uint8)
    steps = np.diff((body > 0.5).astype(np.int8), prepend=0, append=0)
    for (row, start), (_, end) in zip(np.argwhere(steps > 0)[::-1], np.argwhere(steps < 0)[::-1], strict=True):
        middle, radius = (start + end) / 2, (end - start) / 2
        # Each foot is on its own row of the ground, and the trunk is between them.
        below = level + tilt * np.interp(row / len(body), [0.5, 1], [body.shape[1] / 2, middle])
        centre = np.array([box.x0 + middle, box.y0 + below]) + max(below - row, 0) * reach - 0.5
        axes = np.array([radius, min(1.2 * radius, 0.085 * _DETAIL) * squash])
        shade = 255 - 254 * row // len(body)
        cv2.ellipse(heights, (tuple(centre), tuple(2 * axes), 0), int(shade), -1)
    return (heights > 0).astype(np.float32), heights / np.float32(255)


def _footing(body: Array) -> tuple[Array, tuple[float, float]]:
    """A mask of the soles that touch the ground, and the slope and intercept of the line through the feet."""
    height = len(body)
    solid = body > 0.5
    lowest = np.where(solid.any(0), height - np.argmax(solid[::-1], 0), 0).astype(np.float32)
    nearby = cv2.dilate(lowest[None], np.ones((1, max(round(0.07 * height), 1) | 1)))[0]
    touching = (lowest > lowest.max() - 0.085 * height) & (lowest > nearby - 0.02 * height)
    soles = (touching & (np.abs(np.arange(height)[:, None] + 1 - lowest) < 0.012 * height)).astype(np.float32)
    columns = np.flatnonzero(touching)
    apart = len(columns) > 1 and np.ptp(columns) > 0.15 * height
    tilt = float(np.clip(np.polyfit(columns, lowest[columns], 1)[0], -0.3, 0.3)) if apart else 0.0
    return soles, (tilt, float((lowest[columns] - tilt * columns).mean()) - 0.01 * height)


def _thicken(layer: Array, radius: float, squash: float) -> Array:
    """Grow by a circle on the ground."""
    half = round(radius * _DETAIL), round(radius * _DETAIL * squash)
    return cv2.dilate(layer, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * half[0] + 1, 2 * half[1] + 1)))
