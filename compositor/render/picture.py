"""The one renderer: a pure function of a document, its photo and its cut-outs."""

from collections.abc import Callable

import numpy as np

from compositor.document import Document, Light
from compositor.geometry import Array, Box
from compositor.photo import Photo
from compositor.render.layers import Layer, person_layer
from compositor.render.shadow import shadow_of


def render(document: Document, photo: Photo, cutout: Callable[[str], Array]) -> Photo:
    """All shadows, then the people from far to near. Pixels that neither touches keep their exact values."""
    picture = Photo(photo.pixels.copy(), None if photo.alpha is None else photo.alpha.copy(), photo.profile)
    people = sorted(document.people, key=lambda person: person.foot[1])
    if light := document.light:
        shadows = [shadow_of(person, cutout(person.cutout), light, photo.size) for person in people]
        _darken(picture.pixels, [shadow for shadow in shadows if shadow], light)
    for person in people:
        if layer := person_layer(person, cutout(person.cutout), photo.size, photo.profile, document.brief.silhouettes):
            _paint(picture, layer)
    return picture


def _darken(pixels: Array, shadows: list[tuple[Box, Array]], light: Light) -> None:
    """Where shadows overlap the strongest counts, once."""
    merged = np.zeros(pixels.shape[:2], np.uint8)
    for window, strength in shadows:
        np.maximum(window.crop(merged), strength, out=window.crop(merged))
    factors = (1 - np.linspace(0, 1, 256)[:, None] * (1 - np.array(light.tint))).astype(np.float32)
    for window, _ in shadows:
        window.crop(pixels)[:] = window.crop(pixels) * factors[window.crop(merged)] + 0.5
        window.crop(merged)[:] = 0


def _paint(picture: Photo, layer: Layer) -> None:
    cover = layer.alpha.astype(np.float32) / 255
    if picture.alpha is not None:
        below = layer.window.crop(picture.alpha)
        total = cover + (1 - cover) * below / 255
        below[:] = total * 255 + 0.5
        cover = cover / np.maximum(total, 1e-6)
    under = layer.window.crop(picture.pixels)
    under[:] = under + (layer.colour.astype(np.float32) - under) * cover[..., None] + 0.5
