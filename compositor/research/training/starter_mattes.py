"""The mattes of the starter pool: SAM's outline, with the corrections that the review asked for."""

import hashlib
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from compositor.core.coco import CocoPhoto, Instance
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Point, Transform, size_of
from compositor.networks.sam import Sam
from compositor.people.belongings import SURE, joined, thing_in, without_false_holes
from compositor.people.matting import closed_form_matte
from compositor.people.refine import best_mask, visible_joints, without_specks

# By eye.
_MARGIN = 0.08
_LEAST_WIDTH = 0.58
"""Of the window that SAM sees, in heights of the person."""
_SIDES = ((170, 448), (450, 672), (np.inf, 896))
"""For a person under so many pixels tall, the longer side at which SAM sees that window."""


class Corrections(Frozen):
    """What the review changed in one person's outline, in the photo's pixels."""

    things: tuple[Box, ...] = ()
    """Around what belongs to them and SAM left out: a bag, an umbrella, a shoe."""
    strays: tuple[Box, ...] = ()
    """Around what SAM took in by mistake."""
    added: tuple[tuple[Point, ...], ...] = ()
    erased: tuple[tuple[Point, ...], ...] = ()
    """Polygons, for what SAM cannot find."""
    open_holes: bool = False
    """Whether every hole in SAM's mask shows the background."""


class Mattes:
    """Mattes, kept in a folder because SAM takes a second or two for each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def sam(self) -> Sam:
        return Sam()

    def of(self, photo: CocoPhoto, person: Instance, corrections: Corrections) -> Array:
        """The person's (H, W) uint8 alpha, which spans the photo."""
        digest = hashlib.sha256(corrections.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]
        path = self.folder / f"{photo.key(person)}-{digest}.png"
        if not path.exists():
            pixels = photo.pixels()
            window = self.look(pixels, person.box, corrections.things)
            logits = self._outline(photo, person, window)
            logits = self._corrected(window.crop(pixels), logits, window, corrections)
            alpha = np.zeros(photo.size[::-1], np.uint8)
            window.crop(alpha)[:] = closed_form_matte(window.crop(pixels), logits)
            Image.fromarray(alpha).save(path)
        return np.array(Image.open(path))

    def look(self, pixels: Array, box: Box, things: tuple[Box, ...]) -> Box:
        """Show SAM a window around a person and their things, and return it."""
        window = _window(box).snapped(size_of(pixels))
        if any(thing.overlap(window) < 0.99 * thing.area for thing in things):
            box = Box(*np.min([box, *things], 0)[:2], *np.max([box, *things], 0)[2:])
            window = _window(box).snapped(size_of(pixels))
        self.sam.look_at(window.crop(pixels), next(side for limit, side in _SIDES if box.height < limit))
        return window

    def _outline(self, photo: CocoPhoto, person: Instance, window: Box) -> Array:
        inward = Transform(1, 1, -window.x0, -window.y0)
        box = inward.box(person.box)
        rough = window.crop(photo.mask(person)) if person.segmentation else thing_in(self.sam, box) > 0
        return best_mask(self.sam, box, rough, [inward.point(joint) for joint in visible_joints(person.keypoints)])

    def _corrected(self, image: Array, logits: Array, window: Box, corrections: Corrections) -> Array:
        inward = Transform(1, 1, -window.x0, -window.y0)

        def inside(polygon: tuple[Point, ...]) -> Array:
            corners = np.rint([inward.point(corner) for corner in polygon]).astype(np.int32)
            return cv2.fillPoly(np.zeros(logits.shape, np.uint8), [corners], 1) > 0

        for stray in corrections.strays:
            logits = np.minimum(logits, -cv2.dilate(thing_in(self.sam, inward.box(stray)), np.ones((3, 3))))
        for thing in corrections.things:
            logits = joined(logits, thing_in(self.sam, inward.box(thing)))
        for polygon in corrections.added:
            logits = np.where(inside(polygon), SURE, logits)
        if not corrections.open_holes:
            logits = without_false_holes(image, logits)
        erased = np.zeros(logits.shape, bool)
        for polygon in corrections.erased:
            erased |= inside(polygon)
        # Twice, since a narrow gap between the legs would be filled again as a pinhole.
        return np.where(erased, -SURE, without_specks(np.where(erased, -SURE, logits)))


def _window(box: Box) -> Box:
    margin = _MARGIN * box.height
    return box.padded(max(margin, (_LEAST_WIDTH * box.height - box.width) / 2), margin)
