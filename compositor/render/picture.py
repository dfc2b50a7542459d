"""The one renderer: a pure function of a document, its photo and its cut-outs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from operator import call
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.document import Document, Person, Style
from compositor.core.geometry import Array, Box, warp
from compositor.core.light import Light
from compositor.core.photo import Photo, bands
from compositor.core.threads import in_threads
from compositor.render.canvas import Canvas, Shadow, strongest
from compositor.render.changes import reach
from compositor.render.layers import Layer, person_layer
from compositor.render.occlusion import unhidden_part
from compositor.render.reflection import reflection_of
from compositor.render.sources import Reader, Sources
from compositor.render.stage import Stage
from compositor.render.styles import styled

_WORTH_A_THREAD = 64
"""People of fewer pixels in height take more Python than arithmetic, so a second thread gains little."""
_PATCH_OPAQUE = 32
"""An erasure's patch replaces the photo where its resampled alpha is above this."""


class Figure(NamedTuple):
    person: Person
    whole: Layer
    shown: Layer
    """The layer without the parts that objects hide."""


@dataclass(frozen=True)
class Layers:
    """All that a document paints over its photo, in the order of painting. People are from far to near."""

    patches: list[Layer] = field(default_factory=list)
    shadows: list[Shadow] = field(default_factory=list)
    tint: tuple[int, ...] = (0, 0, 0)
    """The red, green and blue, from 0 to 255, that a shadow of full strength multiplies by."""
    reflections: list[Layer] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    @property
    def people(self) -> list[Layer]:
        return [figure.shown for figure in self.figures]

    def steps(self, canvas: Canvas) -> Iterator[None]:
        """Paints the canvas, pausing after the erasures, the shadows, the reflections and the people."""
        for patch in self.patches:
            canvas.patch(patch)
        yield
        if shadow := strongest(self.shadows, canvas.window):
            canvas.paint(canvas.shade(shadow, self.tint))
        yield
        for layers in (self.reflections, self.people):
            for layer in layers:
                canvas.paint(layer)
            yield

    def paint(self, canvas: Canvas) -> Canvas:
        """Paints them all on the canvas, and returns it."""
        for _ in self.steps(canvas):
            pass
        return canvas

    def over(self, photo: Photo) -> Photo:
        """A painted copy of the photo's 8-bit pixels."""
        picture = Photo(photo.pixels.copy(), None if photo.alpha is None else photo.alpha.copy(), photo.profile)
        for band in bands(photo.size):
            self.paint(Canvas.on(picture, band))
        return picture


class Renderer:
    """Draws documents. `cutout` gives the (h, w, 4) uint8 pixels of a cut-out, patch or depth pass by its stored name.

    It caches the layers, shadows and reflections of `remember` people, and so redraws only what changed.
    """

    def __init__(self, cutout: Reader, remember: int = 0) -> None:
        self._cutout = cutout
        self._sources = Sources(cutout, remember)
        self._depth_pass = lru_cache(1)(cutout)
        self._drawing = lru_cache(remember)(_Drawing)
        self._appearance = lru_cache(remember)(self._new_appearance)
        self._setting = lru_cache(min(remember, 16))(_Setting)

    def render(self, document: Document, photo: Photo) -> Photo:
        """A copy of the photo with erasures, all shadows, all reflections, and then the people from far to near.

        The photo must be of the document's size. Pixels that none of these covers keep their exact values.
        """
        return self.layers(document, photo.profile).over(photo)

    def background(self, document: Document, photo: Photo) -> Photo:
        """A copy of the photo, without the people who were erased from it."""
        return Layers(self._patches(document)).over(photo)

    def layers(self, document: Document, profile: bytes | None, within: list[Box] | None = None) -> Layers:
        """What `render` paints, in the colours of the ICC `profile`; or only what it paints `within` some windows."""
        everyone = list(self._appearances(document, profile))
        if within is not None:
            everyone = [one for one in everyone if any(map(one.reach().overlap, within))]
        tall = [one for one in reversed(everyone) if one.height >= _WORTH_A_THREAD and not one.is_drawn]
        tasks = [task for one in tall for task in (one.draw_body, one.shadow)]
        list(in_threads(call, tasks, ahead=len(tasks)))
        for one in everyone:
            one.draw_body()
        return Layers(
            patches=self._patches(document),
            shadows=[shadow for one in everyone if (shadow := one.shadow())],
            tint=tuple(round(255 * value) for value in (document.light or Light()).tint),
            reflections=[layer for one in everyone if (layer := one.reflection())],
            figures=[figure for one in everyone if (figure := one.figure())],
        )

    def figures(self, document: Document, profile: bytes | None) -> Iterator[Figure]:
        """A figure for each person who is inside the frame, from far to near, in the colours of the ICC `profile`."""
        return (figure for one in self._appearances(document, profile) if (figure := one.figure()))

    def shadows(self, document: Document) -> tuple[Array, list[Box]]:
        """The (H, W) uint8 strength of all shadows, and windows that cover them. In an overlap the stronger counts."""
        shadows = [shadow for one in self._appearances(document, None) if (shadow := one.shadow())]
        merged = np.zeros(document.size[::-1], np.uint8)
        if together := strongest(shadows, Box(0, 0, *document.size)):
            together.window.crop(merged)[:] = together.strength
        return merged, [shadow.window for shadow in shadows]

    def unhidden(self, document: Document, person: Person, window: Box) -> Array | None:
        """See `occlusion.unhidden_part`."""
        return unhidden_part(document, person, window, self._depth_pass)

    def _patches(self, document: Document) -> list[Layer]:
        patches = []
        for erasure in document.erasures:
            if (window := erasure.box.snapped(document.size)).area:
                patch = warp(self._cutout(erasure.patch), erasure.box, window, cv2.BORDER_REPLICATE)
                alpha = cv2.threshold(patch[..., 3], _PATCH_OPAQUE, 255, cv2.THRESH_BINARY)[1]
                patches.append(Layer(window, alpha, patch[..., :3]))
        return patches

    def _appearances(self, document: Document, profile: bytes | None) -> Iterator["_Appearance"]:
        setting = self._setting(Stage.of(document), document.style, profile, _Hiding(document))
        return (self._appearance(person, setting) for person in document.far_to_near)

    def _new_appearance(self, person: Person, setting: "_Setting") -> "_Appearance":
        drawing = self._drawing(person, setting.stage, setting.style, setting.profile, self._sources)
        return _Appearance(person, drawing, setting.hiding.document, self._depth_pass)


class _Hiding:
    """A document, as a cache key: two are equal if the same things hide people in them."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._key = (tuple(document.occluders), document.depth)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Hiding) and self._key == other._key


@dataclass(frozen=True, eq=False)
class _Setting:
    """What a document's people share. It is compared once a picture, and then keys each person by its identity."""

    stage: Stage
    style: Style
    profile: bytes | None
    hiding: _Hiding


class _Drawing:
    """A person, before anything hides them. Each part is drawn when it is first called for.

    These are not `cached_property`, which in Python 3.11 makes threads wait for other instances.
    """

    def __init__(self, person: Person, stage: Stage, style: Style, profile: bytes | None, sources: Sources) -> None:
        person = styled(person, style)
        body = partial(sources.body, person, style)
        self.reach = cache(lambda: reach(person, stage))
        self.layer = cache(lambda: person_layer(person, body, style, stage, profile))
        self.shadow = sources.shadow(person, stage)
        self.reflection = cache(lambda: reflection_of(person, body, stage, profile))


class _Appearance:
    """A drawing, without the parts that nearer things hide. Each part is worked out when it is first called for."""

    def __init__(self, person: Person, drawing: _Drawing, document: Document, depth_pass: Reader) -> None:
        def shown(window: Box, values: Array) -> Array:
            unhidden = unhidden_part(document, person, window, depth_pass)
            return values if unhidden is None else cv2.multiply(values, unhidden, scale=1 / 255)

        def shown_layer(layer: Layer) -> Layer:
            return layer._replace(alpha=shown(layer.window, layer.alpha))

        self.height = person.height
        self.reach = drawing.reach
        self.is_drawn = False
        self.figure = cache(lambda: (layer := drawing.layer()) and Figure(person, layer, shown_layer(layer)))
        self.shadow = cache(lambda: (shadow := drawing.shadow()) and Shadow(shadow[0], shown(*shadow)))
        self.reflection = cache(lambda: (layer := drawing.reflection()) and shown_layer(layer))

    def draw_body(self) -> None:
        self.figure()
        self.reflection()
        self.is_drawn = True
