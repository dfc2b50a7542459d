"""Cuts out the object under a click, with SAM."""

from typing import TYPE_CHECKING

import numpy as np

from compositor.geometry import Array, Box, Point, Transform, size_of

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

_LARGEST = 0.4
"""The share of a photo beyond which a proposal is the backdrop, and no object."""


def object_at(sam: "Sam", image: Array, point: Point) -> Array:
    """(H, W) bool. A first look at the whole image finds the object, and a second, closer one its edges."""
    sam.look_at(image)
    rough = max(sam.masks(None, np.array([point])), key=_wholeness) > 0
    if not rough.any():
        return rough
    box = Box.around(rough)
    side = max(box.width, box.height)
    window = box.padded(0.6 * side - box.width / 2, 0.6 * side - box.height / 2).snapped(size_of(image))
    inward, before = Transform.into(window, size_of(window.crop(image))), window.crop(rough).copy()
    sam.look_at(window.crop(image))
    closer = sam.masks(inward.box(box), np.array([inward.point(point)])) > 0
    window.crop(rough)[:] = max(closer, key=lambda mask: (mask & before).sum() / (mask | before).sum())
    return rough


def _wholeness(logits: Array) -> float:
    """SAM proposes a part, a larger part and the whole. Prefer the whole, if its outline is firm."""
    share = (logits > 0).mean()
    firmness = (logits > 1).sum() / max((logits > -1).sum(), 1)
    return float(firmness + 0.08 * np.log(share + 1e-6) - (share > _LARGEST))
