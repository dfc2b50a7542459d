"""A person's reflection in wet or polished ground."""

import math

import cv2
import numpy as np

from compositor.core.document import Person
from compositor.core.geometry import Array, Box, Transform, pixel_grid, resize, warp
from compositor.core.light import Light
from compositor.core.photo import from_srgb
from compositor.render.body import footing
from compositor.render.layers import Body, Layer, premultiplied, straight, to_bytes
from compositor.render.stage import Stage

MIRRORED_ROWS = 240
"""Reflections are drawn for a person at most this many pixels tall, and then resized."""
_STREAK = 2.5
"""Rough ground smears a reflection this many times more down the picture than across it. By eye."""
_FADE = 0.7
"""How much weaker it is at the head, where the camera looks at the ground more steeply. By eye."""


def reflection_span(person: Person, stage: Stage) -> Box | None:
    """The part of the photo that a person's reflection may touch. None if the ground there reflects nothing."""
    if not (stage.light and _strength(person, stage.light)):
        return None
    box = person.box
    spread = 3 * stage.light.roughness + abs(stage.camera.lean_at(person.foot, stage.size))
    return Box(box.x0, box.y1 - 0.15 * box.height, box.x1, box.y1 + box.height).padded(spread * box.height, 0)


def _strength(person: Person, light: Light) -> float:
    return light.reflection * (1 if light.reflection_by_hand else person.look.gloss)


def reflection_of(person: Person, source: Body, stage: Stage, profile: bytes | None) -> Layer | None:
    """The reflection of a person, in the colours of the ICC `profile`. None if there is none inside the photo."""
    light = stage.light
    span = reflection_span(person, stage)
    if not (light and span and (window := span.snapped(stage.size)).area):
        return None
    box = person.box
    zoom = min(MIRRORED_ROWS / box.height, 1)
    canvas = (math.ceil(span.width * zoom), math.ceil(span.height * zoom))
    box = Transform.into(span, canvas).box(box)
    body = premultiplied(source(box.height))
    body = resize(body, (max(round(box.width), 2), max(round(box.height), 2)))
    feet = footing(body[..., 3])

    columns, rows = np.moveaxis(pixel_grid(canvas).astype(np.float32) - np.array(box[:2], np.float32), -1, 0)
    line = cv2.GaussianBlur(feet.ground[None], (0, 0), 0.015 * len(body) + 0.1, borderType=cv2.BORDER_REPLICATE)[0]
    under = np.interp(columns, np.arange(len(line)), line)
    # Each foot is mirrored in its own sole, and the trunk in the ground between them.
    mirror = under + (line.mean() - under) * ((rows - under) / (0.5 * len(body))).clip(0, 1)
    depth = ((rows - mirror) / len(body)).clip(0, 1).astype(np.float32)[..., None]
    columns = columns + stage.camera.lean_at(person.foot, stage.size) * (rows - mirror)
    mirrored = cv2.remap(body, columns.astype(np.float32), (2 * mirror - rows - 1).astype(np.float32), cv2.INTER_LINEAR)
    mirrored *= (rows > mirror - 0.03 * len(body))[..., None]

    def blurred(share: float) -> Array:
        sigma = max(share * light.roughness * len(body), 0.4)
        return cv2.GaussianBlur(mirrored, (0, 0), sigma, sigmaY=_STREAK * sigma, borderType=cv2.BORDER_CONSTANT)

    far = np.sqrt(depth)
    mirrored = (1 - far) * blurred(0.15) + far * blurred(1)
    alpha = mirrored[..., 3] * (1 - _FADE * depth[..., 0]) * _strength(person, light) * person.retouch.opacity
    if stage.ground and not light.reflection_by_hand:
        alpha *= stage.cover(stage.ground, span, canvas)
    colour = warp(to_bytes(straight(mirrored)), span, window, cv2.BORDER_REPLICATE, cv2.INTER_LINEAR)
    return Layer(window, warp(to_bytes(alpha), span, window, how=cv2.INTER_LINEAR), from_srgb(colour, profile))
