"""The one renderer: a pure function of a document, its photo and its cut-outs."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.document import Document, Person, Style
from compositor.core.geometry import Array, Box, Transform, warp
from compositor.core.light import Light
from compositor.core.photo import Photo
from compositor.render.layers import Layer, person_layer
from compositor.render.reflection import reflection_of
from compositor.render.shadow import shadow_of
from compositor.render.stage import Stage
from compositor.render.styles import styled


class Figure(NamedTuple):
    """A person's whole layer, and the mask of the objects in front of them."""

    person: Person
    whole: Layer
    unhidden: Array | None
    """See `unhidden_part`."""

    @property
    def shown(self) -> Layer:
        """The layer without the parts that objects hide."""
        return self.whole._replace(alpha=_masked(self.whole.alpha, self.unhidden))


class Renderer:
    """Draws documents. `cutout` gives the (h, w, 4) uint8 pixels of a cut-out or patch from its stored name.

    It caches the layers, shadows and reflections of `remember` people, and so redraws only what changed.
    """

    def __init__(self, cutout: Callable[[str], Array], remember: int = 0) -> None:
        self._cutout = cutout
        self._layer = lru_cache(remember)(self._draw_layer)
        self._shadow = lru_cache(remember)(self._draw_shadow)
        self._reflection = lru_cache(remember)(self._draw_reflection)

    def render(self, document: Document, photo: Photo) -> Photo:
        """A copy of the photo with erasures, all shadows, all reflections, and then the people from far to near.

        The photo must be of the document's size. Pixels that none of these covers keep their exact values.
        """
        picture = self.background(document, photo)
        strength, windows = self.shadows(document)
        for window in windows:
            _paint(picture, shadow_layer(document, picture, window, strength))
            window.crop(strength)[:] = 0
        for reflection in self.reflections(document, photo.profile):
            _paint(picture, reflection)
        for figure in self.figures(document, photo.profile):
            _paint(picture, figure.shown)
        return picture

    def background(self, document: Document, photo: Photo) -> Photo:
        """A copy of the photo, without the people who were erased from it."""
        pixels = photo.pixels.copy()
        for erasure in document.erasures:
            if (window := erasure.box.snapped(photo.size)).area:
                patch = warp(self._cutout(erasure.patch), erasure.box, window, cv2.BORDER_REPLICATE)
                np.copyto(window.crop(pixels), patch[..., :3], where=patch[..., 3:] > 32)
        return Photo(pixels, None if photo.alpha is None else photo.alpha.copy(), photo.profile)

    def figures(self, document: Document, profile: bytes | None) -> Iterator[Figure]:
        """A figure for each person who is inside the frame, from far to near, in the colours of the ICC `profile`."""
        for person in document.far_to_near:
            if layer := self._layer(styled(person, document.style), document.style, Stage.of(document), profile):
                yield Figure(person, layer, unhidden_part(document, person, layer.window))

    def shadows(self, document: Document) -> tuple[Array, list[Box]]:
        """The (H, W) uint8 strength of all shadows, and windows that cover them. In an overlap the stronger counts."""
        merged = np.zeros(document.size[::-1], np.uint8)
        windows = []
        stage = Stage.of(document)
        for person in document.people if stage.light else []:
            if shadow := self._shadow(styled(person, document.style), stage):
                window, strength = shadow
                strength = _masked(strength, unhidden_part(document, person, window))
                np.maximum(window.crop(merged), strength, out=window.crop(merged))
                windows.append(window)
        return merged, windows

    def reflections(self, document: Document, profile: bytes | None) -> Iterator[Layer]:
        """A layer for each person who has a reflection, from far to near, without the parts that objects hide."""
        for person in document.far_to_near:
            if layer := self._reflection(styled(person, document.style), document.style, Stage.of(document), profile):
                yield layer._replace(alpha=_masked(layer.alpha, unhidden_part(document, person, layer.window)))

    def _draw_layer(self, person: Person, style: Style, stage: Stage, profile: bytes | None) -> Layer | None:
        return person_layer(person, self._cutout(person.cutout), style, stage, profile)

    def _draw_shadow(self, person: Person, stage: Stage) -> tuple[Box, Array] | None:
        return shadow_of(person, self._cutout(person.cutout), stage)

    def _draw_reflection(self, person: Person, style: Style, stage: Stage, profile: bytes | None) -> Layer | None:
        return reflection_of(person, self._cutout(person.cutout), style, stage, profile)


def merged(layers: list[Layer]) -> Layer:
    """One layer that has the effect of painting these in turn."""
    corners = np.array([layer.window for layer in layers])
    window = Box(*corners[:, :2].min(0).tolist(), *corners[:, 2:].max(0).tolist())
    alpha = np.zeros((int(window.height), int(window.width)), np.uint8)
    canvas = Photo(np.zeros((*alpha.shape, 3), np.uint8), alpha)
    for layer in layers:
        _paint(canvas, layer._replace(window=Transform(1, 1, -window.x0, -window.y0).box(layer.window)))
    return Layer(window, alpha, canvas.pixels)


def shadow_tint(document: Document) -> tuple[int, ...]:
    """The red, green and blue, from 0 to 255, that a shadow of full strength multiplies by."""
    return tuple(round(255 * value) for value in (document.light or Light()).tint)


def shadow_layer(document: Document, photo: Photo, window: Box, strength: Array) -> Layer:
    """A window's shadows, as a normally blended layer that has the effect of multiplying the photo by the tint.

    `strength` is (H, W) uint8, from `Renderer.shadows`.
    """
    under = window.crop(photo.pixels)
    if photo.alpha is not None:
        under = ~_masked(~under, np.dstack([window.crop(photo.alpha)] * 3))
    return Layer(window, window.crop(strength), cv2.transform(under, np.diag(shadow_tint(document)) / 255))


def unhidden_part(document: Document, person: Person, window: Box) -> Array | None:
    """(h, w) uint8 over a window: 0 where an object nearer than the person is. None if there is no such object."""
    nearer = [o.mask.within(window, document.size) for o in document.occluders if o.base > person.foot[1]]
    return 255 - np.max(nearer, 0) if nearer else None


def _masked(values: Array, mask: Array | None) -> Array:
    return values if mask is None else cv2.multiply(values, mask, scale=1 / 255)


def _paint(picture: Photo, layer: Layer) -> None:
    """Blend a layer over the picture, in place."""
    cover = layer.alpha.astype(np.float32) / 255
    if picture.alpha is not None:
        below = layer.window.crop(picture.alpha)
        total = cover + (1 - cover) * below / 255
        below[:] = total * 255 + 0.5
        cover = cover / np.maximum(total, 1e-6)
    under = layer.window.crop(picture.pixels)
    under[:] = cv2.blendLinear(layer.colour, under, cover, 1 - cover)
