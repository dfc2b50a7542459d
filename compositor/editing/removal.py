"""Removes something from a photo, filling ground from ground and wall from wall, and never from a person."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from compositor.analysis.ground_map import all_detections
from compositor.analysis.scene import Scene
from compositor.analysis.surfaces import PERSON, ground_of, surfaces
from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of, warp
from compositor.render.colour import luma

_SHADOW = 0.2
"""How far the log brightness of shadowed ground is below that of lit ground. By eye."""


def erase(scene: Scene, pixels: Array, hole: Array) -> tuple[Box, Array]:
    """A window of the scene's (H, W, 3) photo, and its pixels with the bool `hole` filled."""
    # Only here, so that the web process and the light worker can read edits without loading numba.
    from compositor.correspondence.inpaint import inpaint

    box = Box.around(hole)
    side = max(box.width, box.height)
    window = box.padded(max(0.4 * side, 40), max(0.15 * side, 40)).snapped(size_of(hole))
    labels = _regions(scene, hole, window)
    return window, inpaint(np.ascontiguousarray(window.crop(pixels)), window.crop(hole), labels)


def widened(mask: Array) -> Array:
    """A bool mask grown by 3 pixels plus 1.2% of its size, to take in the colour that bleeds beyond an outline."""
    box = Box.around(mask)
    wide = np.zeros_like(mask)
    radius = 3 + 0.012 * max(box.width, box.height)
    window = box.padded(radius + 1, radius + 1)
    window.crop(wide)[:] = cv2.distanceTransform((~window.crop(mask)).astype(np.uint8), cv2.DIST_L2, 5) <= radius
    return wide


def shadow_of(scene: Scene, body: Array) -> Array:
    """A bool mask that spans the photo, as `body` does: the ground at the feet, and the dark ground that joins it."""
    inside = resize(body * np.uint8(255), scene.size) > 0
    box = Box.around(inside)
    ground_or_person = resize(surfaces(scene)[..., PERSON] + ground_of(surfaces(scene)), scene.size)
    legs = inside & (np.arange(len(inside))[:, None] > box.y1 - 0.1 * box.height)
    feet = _grown(legs, 0.06 * box.height, 0.025 * box.height)
    ground = (resize(ground_of(surfaces(scene)), scene.size) > 0.5) & ~inside
    nearby = np.zeros_like(inside)
    Box(*box.foot, *box.foot).padded(1.8 * box.height, 0.7 * box.height).crop(nearby)[:] = True
    if not (ground & _grown(feet, 12, 12)).any():
        return np.zeros_like(body)

    brightness = np.log(cv2.GaussianBlur(luma(scene.view.astype(np.float32)), (0, 0), 1) + 8)
    around = ground & _grown(feet, 0.3 * box.height + 12, 0.1 * box.height + 12)
    dark = (brightness < np.percentile(brightness[around], 70) - _SHADOW) & (ground_or_person > 0.3) & nearby & ~inside
    dark &= ~_covered(scene.size, [other for _, other in all_detections(scene) if other.overlap(box) < 0.6 * box.area])
    dark = cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    pieces = cv2.connectedComponents(_grown(dark > 0, 2, 1).astype(np.uint8))[1]
    cast = np.isin(pieces, pieces[feet]) & (pieces > 0)
    # More than that is the shade of something else, or ground of another colour.
    if cast.sum() > 1.5 * inside.sum():
        cast[:] = False
    shadow = _grown(cast, 0.02 * box.height, 0.012 * box.height) | feet
    return resize(shadow * np.uint8(255), size_of(body)) > 127


def _grown(mask: Array, across: float, down: float) -> Array:
    """A bool mask dilated by an ellipse with these radii, in pixels."""
    grown = np.zeros_like(mask)
    if mask.any():
        window = Box.around(mask).padded(across + 1, down + 1)
        pixel = (1 / (round(down) + 0.5), 1 / (round(across) + 0.5))
        window.crop(grown)[:] = ndimage.distance_transform_edt(~window.crop(mask), pixel) <= 1
    return grown


def _covered(size: Size, boxes: Sequence[Box]) -> Array:
    mask = np.zeros(size[::-1], bool)
    for box in boxes:
        box.crop(mask)[:] = True
    return mask


def _regions(scene: Scene, hole: Array, window: Box) -> Array:
    """Over the window: 0 for ground, 1 for what stands on it or lies behind, and -1 for other people."""
    chances = surfaces(scene)
    ground = resize(ground_of(chances), scene.size)
    person = resize(chances[..., PERSON].copy(), scene.size)
    gone = resize(hole * np.uint8(255), scene.size) > 0
    people = [box for name, box in all_detections(scene) if name == "person"]
    own = max(people, key=lambda box: box.crop(gone).sum() * box.crop(gone).mean(), default=None)
    others = [box for box in people if box.crop(gone).mean() < (0.2 if own and box.iou(own) > 0.5 else 0.6)]
    # The map is coarse, so the erased person's own halo is not taken for somebody else.
    barred = _covered(scene.size, [box.padded(2, 2) for box in others]) | ((person > 0.5) & ~_grown(gone, 30, 30))
    kinds = np.where(barred, 0, np.where(ground > 0.5 * (1 - person), 1, 2)).astype(np.uint8)
    whole = Transform.between(scene.size, size_of(hole)).box(Box(0, 0, *scene.size))
    return warp(kinds, whole, window, cv2.BORDER_REPLICATE, cv2.INTER_NEAREST).view(np.int8) - 1
