"""What drawing one person needs to know of the picture around them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.camera import Camera
from compositor.core.document import Document, Person
from compositor.core.geometry import Array, Box, Size, Transform, size_of, warp
from compositor.core.light import Light
from compositor.core.masks import Mask

FORESHORTENING = (0.1, 0.9)
"""The range of `Perspective.squash`. Real ground is uneven, so distant shadows never flatten to nothing."""


def towards_light(direction: float, length: float) -> Array:
    """(3,): the unit vector to the light, as right, up and towards the camera. The arguments are as in `Light`."""
    angle = math.radians(direction)
    vector = np.array([-math.cos(angle) * length, 1, -math.sin(angle) * length], np.float32)
    return vector / np.linalg.norm(vector)


class Stage(NamedTuple):
    """The parts of a document that all its people share. It is hashable, so that it can key the renderer's caches."""

    size: Size
    camera: Camera
    horizon: float
    light: Light | None
    ground: Mask | None
    shade: Mask | None

    @classmethod
    def of(cls, document: Document) -> "Stage":
        """A document with no ground plane gets no light, and so no shadows."""
        horizon = document.plane.horizon if document.plane else 0
        light = document.light if document.plane else None
        return cls(document.size, document.camera or Camera(), horizon, light, document.ground, document.shade)

    def sun_on(self, person: Person) -> float:
        """From 0 to 1: how much direct sun reaches a person. A sun that the user set reaches the shade too."""
        if not (self.light and self.light.strength):
            return 0
        if person.retouch.sunlit is not None:
            return person.retouch.sunlit
        return 1 if self.light.by_hand else person.look.sunlit

    def perspective(self, person: Person) -> "Perspective":
        """The mapping between the photo and the ground around this person."""
        focal = self.camera.focal * max(self.size)
        squash = min(max((person.foot[1] - self.horizon) / focal, FORESHORTENING[0]), FORESHORTENING[1])
        return Perspective(person.foot, person.height, squash, focal, self.size[0] / 2)

    def cover(self, mask: Mask, window: Box, canvas: Size) -> Array:
        """(h, w) float32 from 0 to 1: a mask that spans the photo, on a canvas that spans a window of it."""
        grid = mask.grid()
        part = Transform.between(self.size, size_of(grid)).box(window).padded(2, 2).snapped(size_of(grid))
        place = Transform.into(window, canvas).box(Transform.between(size_of(grid), self.size).box(part))
        return warp(part.crop(grid), place, Box(0, 0, *canvas), cv2.BORDER_REPLICATE, cv2.INTER_LINEAR) / np.float32(
            255
        )


class Perspective(NamedTuple):
    """Converts between the photo's pixels and the ground around one person.

    Ground coordinates are `right` and `nearer`, from their feet, in their heights. `foot`, `height` and `focal` are in
    pixels.
    """

    foot: tuple[float, float]
    height: float
    squash: float
    """How much a length on the ground at their feet shrinks when it points at the camera."""
    focal: float
    middle: float
    """The column of the optical axis."""

    def to_photo(self, right: Array, nearer: Array) -> tuple[Array, Array, Array]:
        """The column and row of points on the ground, and how much larger things look there than at the feet."""
        growth = 1 / np.maximum(1 - nearer * self.height / self.focal, 0.25)
        x = self.middle + (self.foot[0] - self.middle + right * self.height) * growth
        return x, self.foot[1] + self.squash * self.focal * (growth - 1), growth

    def to_ground(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The inverse: how far right and nearer these pixels' ground is, and the same growth."""
        growth = np.maximum(1 + (y - self.foot[1]) / (self.squash * self.focal), 0.05)
        right = ((x - self.middle) / growth - (self.foot[0] - self.middle)) / self.height
        return right, (1 - 1 / growth) * self.focal / self.height, growth
