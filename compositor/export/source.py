"""What is being exported, and its pixels a band of rows at a time, so that no export holds a second whole picture."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from compositor.core.decoding.colour import to_words
from compositor.core.deep import Deep
from compositor.core.document import Document
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.render.canvas import Canvas, around, overlap, shape_of
from compositor.render.picture import Layers, Renderer


@dataclass(frozen=True)
class ExportSource:
    document: Document
    photo: Photo
    renderer: Renderer
    name: str
    """Of the picture's file, for annotations to refer to."""

    @cached_property
    def layers(self) -> Layers:
        return self.renderer.layers(self.document, self.photo.profile)

    @cached_property
    def picture(self) -> Photo:
        """The whole picture, in 8 bits."""
        return replace(self.layers.over(self.photo), metadata=self.photo.metadata)


def in_bytes(photo: Photo, layers: Layers, band: Box) -> Array:
    """(h, w, 3 or 4) uint8: a band of the photo with these layers painted on it. Alpha is straight."""
    return layers.paint(Canvas.on(photo, band).copy()).samples


def in_own_depth(photo: Photo, layers: Layers, band: Box) -> Array:
    """Like `in_bytes`, but as `Deep.samples` for a photo that has them. What no layer covers keeps its bits."""
    if photo.deep is None:
        return in_bytes(photo, layers, band)
    samples = band.crop(photo.deep.samples).copy()
    if painting := DeepPainting.of(photo.deep, layers, band):
        layers.paint(painting.canvas)
        painting.part_of(samples)[painting.covered] = painting.samples()
    return samples


def in_whole_numbers(photo: Photo, layers: Layers, band: Box) -> Array:
    """Like `in_bytes`, but uint16 for a 16-bit photo."""
    if bits_of(photo) == 8:
        return in_bytes(photo, layers, band)
    samples = in_own_depth(photo, layers, band)
    if photo.deep and photo.deep.premultiplied:
        return to_words(photo.deep.encoded(samples.reshape(-1, 4))).reshape(samples.shape)
    return samples


def bits_of(photo: Photo) -> int:
    """Of each sample, in a format that holds only whole numbers."""
    return 16 if photo.deep and not photo.deep.is_linear else 8


def channels_of(photo: Photo) -> int:
    return 3 if photo.alpha is None else 4


@dataclass(frozen=True)
class DeepPainting:
    """A float canvas for the part of a band that layers cover. Only the covered pixels are converted."""

    deep: Deep
    band: Box
    canvas: Canvas
    covered: Array
    """(h, w) bool, over the canvas."""

    @classmethod
    def of(cls, deep: Deep, layers: Layers, band: Box) -> "DeepPainting | None":
        """None if no layer reaches the band."""
        if not (found := covered_by(layers, band)):
            return None
        window, covered = found
        values = np.zeros((*covered.shape, deep.samples.shape[-1]), np.float32)
        values[covered] = 255 * deep.encoded(window.crop(deep.samples)[covered])
        alpha = values[..., 3] if values.shape[-1] == 4 else None
        return cls(deep, band, Canvas(window, np.ascontiguousarray(values[..., :3]), alpha), covered)

    def samples(self) -> Array:
        """(N, channels): the covered pixels as they are painted so far, as `Deep.samples`."""
        return self.deep.stored(self.canvas.samples[self.covered] / 255)

    def part_of(self, rows: Array) -> Array:
        """The canvas's part of an array that spans the band."""
        return part_of(rows, self.band, self.canvas.window)


def part_of(rows: Array, band: Box, window: Box) -> Array:
    """A view of a window inside an array that spans the band."""
    shared = overlap(band, window)
    assert shared
    return rows[shared[0]]


def covered_by(layers: Layers, band: Box) -> tuple[Box, Array] | None:
    """A window of the band, and (h, w) bool: where in it any layer shows. None if none does."""
    painted = [(layer.window, layer.alpha) for layer in (*layers.patches, *layers.reflections, *layers.people)]
    shaded = [(shadow.window, shadow.strength) for shadow in layers.shadows]
    inside = [(place, alpha) for place, alpha in painted + shaded if place.overlap(band)]
    if not inside:
        return None
    window = around([place for place, _ in inside]).overlapping(band)
    covered = np.zeros(shape_of(window), bool)
    for place, alpha in inside:
        if shared := overlap(window, place):
            covered[shared[0]] |= alpha[shared[1]] > 0
    return (window, covered) if covered.any() else None
