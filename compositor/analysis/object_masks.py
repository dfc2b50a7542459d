"""Cuts out the object under a click, with SAM."""

from typing import TYPE_CHECKING

import numpy as np

from compositor.core.geometry import Array, Box, Point, Transform, size_of
from compositor.core.masks import stability

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

_LARGEST = 0.4
"""The share of a photo beyond which a proposal is the backdrop, and no object."""


def object_at(sam: "Sam", image: Array, point: Point, detected: list[Box]) -> Array:
    """(H, W) bool. A first look at the whole image finds the object, and a second, closer one its edges.

    From a click alone SAM often takes a door for the car, so a detected object that covers the click comes first.
    """
    sam.look_at(image)
    click = Box(*point, *point).padded(0.5, 0.5)
    around = sorted((box for box in detected if box.overlap(click)), key=lambda box: box.area)
    known = (max(sam.masks(box, np.empty((0, 2))), key=_wholeness) > 0 for box in around)
    rough = next((mask for mask in known if click.crop(mask).any()), None)
    if rough is None:
        rough = max(sam.masks(None, np.array([point])), key=_wholeness) > 0
    if not rough.any():
        return rough
    box = Box.around(rough)
    side = max(box.width, box.height)
    window = box.padded(0.6 * side - box.width / 2, 0.6 * side - box.height / 2).snapped(size_of(image))
    inward = Transform.into(window, size_of(window.crop(image)))
    before = window.crop(rough).copy()
    sam.look_at(window.crop(image))
    points = np.array([inward.point(point)])
    closer = np.concatenate([sam.masks(inward.box(box), prompt) for prompt in (points, points[:0])]) > 0
    window.crop(rough)[:] = max(closer, key=lambda mask: (mask & before).sum() / (mask | before).sum())
    return rough


def _wholeness(logits: Array) -> float:
    """SAM proposes a part, a larger part and the whole. Prefer the whole, if its outline is firm."""
    share = (logits > 0).mean()
    return float(stability(logits) + 0.08 * np.log(share + 1e-6) - (share > _LARGEST))
