"""Cuts out the object under a click, with SAM."""

from typing import TYPE_CHECKING

import numpy as np

from compositor.core.geometry import Array, Box, Point, Transform, size_of
from compositor.core.masks import stability

if TYPE_CHECKING:
    from compositor.networks.sam import Sam

_LARGEST = 0.4
"""A mask that covers more than this share of the photo is taken for the backdrop."""


def object_at(sam: "Sam", image: Array, point: Point, detected: list[Box]) -> Array:
    """(H, W) bool: the object at a point of an (H, W, 3) uint8 image, or all False. `detected` holds DETR's boxes.

    SAM finds the object in the whole image, and then its edges in a crop. From a click alone it often takes a door for
    the car, so a detected box that covers the click is tried first.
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
    """A score for one of SAM's masks that prefers a whole object with a stable outline to a part of it."""
    share = (logits > 0).mean()
    return float(stability(logits) + 0.08 * np.log(share + 1e-6) - (share > _LARGEST))
