"""Blends layers over a window of a photo."""

from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.render.layers import Layer


class Shadow(NamedTuple):
    window: Box
    """Whole pixels of the photo."""
    strength: Array
    """(h, w) uint8."""


class Canvas(NamedTuple):
    """Pixels that are painted in place. They are uint8, or float32 on the same scale for a deeper photo."""

    window: Box
    """The whole pixels of the photo that it covers."""
    colour: Array
    """(h, w, 3), not premultiplied."""
    alpha: Array | None
    """(h, w). None is opaque."""

    @classmethod
    def on(cls, photo: Photo, window: Box) -> "Canvas":
        """A canvas that shares the photo's memory."""
        return cls(window, window.crop(photo.pixels), None if photo.alpha is None else window.crop(photo.alpha))

    @classmethod
    def clear(cls, window: Box) -> "Canvas":
        return cls(window, np.zeros((*shape_of(window), 3), np.uint8), np.zeros(shape_of(window), np.uint8))

    def copy(self) -> "Canvas":
        return Canvas(self.window, self.colour.copy(), None if self.alpha is None else self.alpha.copy())

    @property
    def samples(self) -> Array:
        """(h, w, 3), or (h, w, 4) with alpha."""
        return self.colour if self.alpha is None else np.dstack([self.colour, self.alpha])

    def patch(self, layer: Layer) -> None:
        """Replace the colour wherever the layer has any alpha."""
        if shared := overlap(self.window, layer.window):
            here, there = shared
            np.copyto(self.colour[here], layer.colour[there], where=layer.alpha[there][..., None] > 0)

    def paint(self, layer: Layer) -> None:
        """Blend a layer over the canvas."""
        if not (shared := overlap(self.window, layer.window)):
            return
        here, there = shared
        cover = layer.alpha[there].astype(np.float32) / 255
        if self.alpha is not None:
            total = cover + (1 - cover) * self.alpha[here] / 255
            self.alpha[here] = total * 255 + (0.5 if self.alpha.dtype == np.uint8 else 0)
            cover /= np.maximum(total, 1e-6)
        under = self.colour[here]
        over = layer.colour[there].astype(under.dtype, copy=False)
        if under.dtype == np.uint8:
            under[:] = cv2.blendLinear(over, under, cover, 1 - cover)
        else:
            under[:] = under * (1 - cover[..., None]) + over * cover[..., None]

    def shade(self, shadow: Shadow, tint: tuple[int, ...]) -> Layer:
        """A shadow inside the canvas, as a normally blended layer that has the effect of multiplying it by `tint`."""
        shared = overlap(self.window, shadow.window)
        assert shared
        under = self.colour[shared[0]]
        if self.alpha is not None:
            on_white = 255 - (255 - under) * (self.alpha[shared[0]][..., None] / np.float32(255))
            under = np.rint(on_white).astype(np.uint8) if under.dtype == np.uint8 else on_white
        return Layer(shadow.window, shadow.strength, cv2.transform(under, np.diag(tint) / 255))


def strongest(shadows: list[Shadow], window: Box) -> Shadow | None:
    """One shadow for the parts of these in a window. In an overlap the stronger counts. None if there are none."""
    inside = [shadow for shadow in shadows if shadow.window.overlap(window)]
    if not inside:
        return None
    window = around([shadow.window for shadow in inside]).overlapping(window)
    merged = np.zeros(shape_of(window), np.uint8)
    for shadow in inside:
        if shared := overlap(window, shadow.window):
            np.maximum(merged[shared[0]], shadow.strength[shared[1]], out=merged[shared[0]])
    return Shadow(window, merged)


def flattened(layers: list[Layer], window: Box) -> Canvas:
    """The layers, painted in turn on a clear canvas."""
    canvas = Canvas.clear(window)
    for layer in layers:
        canvas.paint(layer)
    return canvas


def around(windows: list[Box]) -> Box:
    """The smallest box that holds them all."""
    left, top, right, bottom = zip(*windows, strict=True)
    return Box(min(left), min(top), max(right), max(bottom))


def shape_of(window: Box) -> tuple[int, int]:
    return int(window.height), int(window.width)


def overlap(first: Box, second: Box) -> tuple[tuple[slice, slice], tuple[slice, slice]] | None:
    """The rows and columns that two windows share, within the first and within the second. None if there are none."""
    x0, y0, x1, y1 = first.overlapping(second)
    if x0 >= x1 or y0 >= y1:
        return None

    def within(window: Box) -> tuple[slice, slice]:
        return slice(int(y0 - window.y0), int(y1 - window.y0)), slice(int(x0 - window.x0), int(x1 - window.x0))

    return within(first), within(second)
