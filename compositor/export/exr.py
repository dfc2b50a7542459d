"""The picture as OpenEXR, in linear light, with its people, shadows, reflections and an id pass as layers.

The renderer blends encoded colour, and a compositor blends linear light. So each layer holds what gives the renderer's
picture in a compositor: multiply the photo by `shadows`, and put `reflections` and then `people` over it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import IO

import cv2
import numpy as np

from compositor.core.decoding import colour
from compositor.core.geometry import Array, Box
from compositor.core.photo import Photo
from compositor.export import exr_file, tags
from compositor.export.source import DeepPainting, ExportSource, channels_of, covered_by, in_own_depth, part_of
from compositor.render.canvas import Canvas, overlap, shape_of
from compositor.render.layers import Layer
from compositor.render.picture import Layers

_LAYERS = {"shadows": "RGB", "reflections": "RGBA", "people": "RGBA"}
_DARK = 1e-6
"""Light below this is too little to divide by."""


def write_exr(source: ExportSource, file: IO[bytes]) -> None:
    photo = source.photo
    layers = source.layers
    light = _Light(photo)
    letters = "RGBA"[: channels_of(photo)]

    def rows(band: Box) -> dict[str, Array | float]:
        picture = light.of(in_own_depth(photo, layers, band))
        return {letter: picture[..., index] for index, letter in enumerate(letters)} | _passes(light, layers, band)

    types: dict[str, type[np.floating]] = dict.fromkeys(letters, light.type)
    types |= {f"{name}.{letter}": np.float16 for name, layer in _LAYERS.items() for letter in layer}
    types["id"] = np.float32
    own = photo.metadata
    texts = {
        "owner": own.copyright or "; ".join(own.creators),
        "comments": source.document.attribution,
        "xmp": tags.xmp(own, source.document).decode(),
    }
    exr_file.write(file, photo.size, types, rows, texts, light.chromaticities)


class _Light:
    """Turns a photo's own samples into linear, premultiplied light. Linear samples keep their values."""

    def __init__(self, photo: Photo) -> None:
        self.photo = photo
        deep = photo.deep
        self._is_linear = bool(deep and deep.is_linear)
        self._premultiplied = bool(deep and deep.premultiplied)
        self._profile = deep.profile if deep and deep.is_linear else photo.profile
        self._samples = deep.samples.dtype if deep else np.dtype(np.uint8)
        self.type: type[np.floating] = np.float16 if self._samples in (np.uint8, np.float16) else np.float32
        self.chromaticities = None
        if deep and deep.is_linear and deep.profile:
            self.chromaticities = deep.chromaticities or colour.chromaticities_of(deep.profile)
        if self.chromaticities:
            self._profile = None

    def of(self, samples: Array) -> Array:
        """(..., 3 or 4) floats."""
        has_alpha = samples.shape[-1] == 4
        if not (self._profile or has_alpha):
            if samples.dtype == np.uint8:
                return cv2.LUT(samples, self._table.view(np.uint16)).view(np.float16)
            return samples if self._is_linear else self._table[samples]
        if self._is_linear and self._premultiplied and not self._profile:
            return samples
        values = samples.astype(np.float32) / (1 if self._is_linear else np.iinfo(samples.dtype).max)
        rgb = values[..., :3]
        if self._premultiplied:
            np.divide(rgb, values[..., 3:], out=rgb, where=values[..., 3:] > 0)
        if self._profile:
            rgb[:] = colour.converted(rgb, self._profile, None)
        elif not self._is_linear:
            rgb[:] = colour.srgb_to_linear(rgb)
        if has_alpha:
            rgb *= values[..., 3:]
        return values

    def planes(self, samples: Array) -> Array:
        """(3, N) finite float32, from (N, 3 or 4) samples."""
        planes = self.of(samples)[:, :3].T.astype(np.float32, order="C")
        return colour.finite(planes) if self._is_linear else planes

    @cached_property
    def _table(self) -> Array:
        """The light of each whole number in sRGB."""
        return colour.srgb_to_linear(np.linspace(0, 1, np.iinfo(self._samples).max + 1)).astype(self.type)


def _passes(light: _Light, layers: Layers, band: Box) -> dict[str, Array | float]:
    """A band of each layer's channels. Those that are 0 throughout it are left out."""
    passes: dict[str, Array | float] = {f"shadows.{letter}": 1.0 for letter in "RGB"}
    if not (found := covered_by(layers, band)):
        return passes
    window, covered = found
    before, shaded, reflected, whole = (
        light.planes(samples) for samples in _steps(light.photo, layers, band, window, covered)
    )
    values = {"shadows": _ratio(shaded, before)}
    for name, painted, under, over in [
        ("reflections", layers.reflections, shaded, reflected),
        ("people", layers.people, reflected, whole),
    ]:
        if any(layer.window.overlap(window) for layer in painted):
            values[name] = _over(under, over, _coverage(painted, window)[covered])
    for name, planes in values.items():
        for letter, plane in zip(_LAYERS[name], planes, strict=True):
            channel = np.full(shape_of(band), 1 if name == "shadows" else 0, np.float16)
            part_of(channel, band, window)[covered] = plane
            passes[f"{name}.{letter}"] = channel
    ids = np.zeros(shape_of(band), np.float32)
    for figure in layers.figures:
        if shared := overlap(band, figure.shown.window):
            opaque = 255 * figure.person.retouch.opacity
            ids[shared[0]][figure.shown.alpha[shared[1]] > opaque / 2] = figure.person.id
    return passes | {"id": ids}


def _steps(photo: Photo, layers: Layers, band: Box, window: Box, covered: Array) -> Iterator[Array]:
    """The (N, channels) samples of the covered pixels, after each of `Layers.steps`."""
    if photo.deep and (painting := DeepPainting.of(photo.deep, layers, band)):
        return (painting.samples() for _ in layers.steps(painting.canvas))
    canvas = Canvas.on(photo, window).copy()
    return (canvas.samples[covered] for _ in layers.steps(canvas))


def _coverage(layers: list[Layer], window: Box) -> Array:
    """(h, w) float32 from 0 to 1: the alpha of all these layers together."""
    clear = np.ones(shape_of(window), np.float32)
    for layer in layers:
        if shared := overlap(window, layer.window):
            clear[shared[0]] *= 1 - layer.alpha[shared[1]] / np.float32(255)
    return 1 - clear


def _ratio(after: Array, before: Array) -> Array:
    """From 0 to 1: the share of the light that is left."""
    return np.divide(after, before, out=np.ones_like(after), where=before > _DARK).clip(0, 1)


def _over(before: Array, after: Array, coverage: Array) -> Array:
    """(4, N): the premultiplied layer that turns (3, N) light `before` into `after`.

    Its alpha is `coverage`, or as much more as keeps its colour from being negative.
    """
    alpha = np.maximum(coverage, 1 - _ratio(after, before).min(0))
    return np.vstack([after - (1 - alpha) * before, alpha])
