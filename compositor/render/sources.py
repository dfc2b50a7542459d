"""What drawing a person starts from. It outlasts the edits that redraw a whole crowd, such as a change of exposure."""

import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial

from cachetools import LRUCache, cached

from compositor.core.document import Person, Retouch, Style
from compositor.core.geometry import Array, Box
from compositor.core.outfit import Outfit
from compositor.render.clothes import dressed
from compositor.render.layers import reduced, reduction
from compositor.render.reflection import MIRRORED_ROWS
from compositor.render.shadow import shadow_of
from compositor.render.stage import Stage
from compositor.render.styles import tinted

Reader = Callable[[str], Array]
LaterShadow = Callable[[], tuple[Box, Array] | None]
"""Gives `shadow_of` a person, which it draws when first called."""
_BYTES_EACH = 80_000
"""About the size of the reduced cut-out of somebody in a crowd."""
_NO_COLOUR = {name: getattr(Retouch(), name) for name in ("exposure", "warmth", "saturation", "sharpness")}


class Sources:
    """Keeps the reduced cut-outs and the shadows of about `remember` people. Threads may share it."""

    def __init__(self, read: Reader, remember: int) -> None:
        kept: LRUCache[object, Array] = LRUCache(remember * _BYTES_EACH, getsizeof=lambda rgba: rgba.nbytes)
        small = cached(kept, lock=threading.Lock())(partial(_small, read))

        def tint(person: Person, style: Style, times: float) -> Array:
            return tinted(person.but(outfit=None), small(person.cutout, person.outfit, times), style)

        self._read = read
        self._tint = tint
        # A person's reflection is drawn right after them, and from the same pixels unless they are tall.
        self._last_tinted = lru_cache(4)(tint)
        self._shadow = lru_cache(remember)(partial(_later_shadow, read))

    def body(self, person: Person, style: Style, height: float) -> Array:
        """See `layers.Body`."""
        times = reduction(person.look, len(self._read(person.cutout)), height)
        if person.height > MIRRORED_ROWS:
            return self._tint(person, style, times)
        return self._last_tinted(person, style, times).copy("K")

    def shadow(self, person: Person, stage: Stage) -> LaterShadow:
        """It is the same one whatever the person's retouched colours are."""
        return self._shadow(person.but(retouch=person.retouch.but(**_NO_COLOUR)), stage)


def _small(read: Reader, name: str, outfit: Outfit | None, times: float) -> Array:
    return dressed(reduced(read(name), times), outfit)


def _later_shadow(read: Reader, person: Person, stage: Stage) -> LaterShadow:
    return cache(lambda: shadow_of(person, read(person.cutout), stage))
