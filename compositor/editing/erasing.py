"""Removing and replacing the people who were in the photo, and cleaning up after them."""

from typing import Literal

import cv2
import numpy as np

from compositor.analysis.scene import Scene
from compositor.compose import next_id
from compositor.core.document import Document, Erasure
from compositor.core.geometry import Array, Box, Point, Transform, resize, size_of
from compositor.core.masks import GRID, brushed
from compositor.core.photo import Photo, shrunk_srgb
from compositor.editing.context import Edit, EditContext, EditError, Place, Stroke, adult_at, bounded, inside
from compositor.editing.people import check_room, with_newcomer
from compositor.editing.removal import erase, shadow_of, widened
from compositor.people.detection import carried_by, outline, people_in
from compositor.people.refine import QUICK
from compositor.render.picture import Renderer
from compositor.where.room import ASPECT

MAX_ERASURES = 100
"""People erased and strokes cleaned, together."""
MAX_CLEANED = 0.25
"""The share of the photo that one stroke may cover."""
_MARGIN = 16
"""A patch keeps the photo's colours this many pixels beyond the hole, so that a smaller copy has no dark rim."""
_UPRIGHT = 1.7
"""A body at least this many times as tall as it is wide is standing. By eye."""
_NEARLY_ADULT = 0.8
"""So is one with this share of the height that the ground plane gives an adult. By eye."""
_AT_EDGE = 0.01
"""A body that ends within this share of the photo's height from its top or bottom is cut off there. By eye."""


class Erase(Edit):
    """Remove the real person at a point, with their shadow. With `replace`, someone from the pool takes their place."""

    op: Literal["erase"]
    point: Place
    replace: bool = False

    def apply(self, document: Document, context: EditContext) -> Document:
        _check_erasures(document)
        if self.replace:
            check_room(document)
        point = inside(document, self.point)
        photo, scene = _erased_so_far(document, context)
        image = shrunk_srgb(photo, GRID)
        body, seen = _body_at(scene, photo, image, point)
        hole = widened(body | carried_by(scene, image, body, seen)) | shadow_of(scene, body)
        document = _with_filled(document, context, photo, scene, hole)
        if not self.replace:
            return document
        body_box = Transform.between(size_of(body), photo.size).box(Box.around(body))
        return with_newcomer(document, context, context.spot(_replacement_box(document, body_box)))


class Clean(Stroke):
    """Fill a brush stroke from the photo around it, as for a shadow, bag or reflection that an erasure left."""

    op: Literal["clean"]

    def apply(self, document: Document, context: EditContext) -> Document:
        _check_erasures(document)
        stroke = brushed(None, document.size, self.points, self.radius, add=True)
        if stroke is None:
            raise EditError("That stroke is outside the photo.")
        hole = stroke.grid() > 0
        if hole.mean() > MAX_CLEANED:
            raise EditError(f"One stroke can clean at most {MAX_CLEANED:.0%} of the photo. Use a smaller brush.")
        photo, scene = _erased_so_far(document, context)
        return _with_filled(document, context, photo, scene, hole, of_person=False)


def _check_erasures(document: Document) -> None:
    if len(document.erasures) >= MAX_ERASURES:
        raise EditError(f"A picture holds at most {MAX_ERASURES} erased people and clean-up strokes.")


def _erased_so_far(document: Document, context: EditContext) -> tuple[Photo, Scene]:
    """The photo with the document's erasures painted in, and its analysis."""
    # Asked for first: a worker without the networks hands the edit on here, before it decodes the photo.
    networks = context.scene.networks
    photo = Renderer(context.pool.cutout).background(document, context.photo())
    return photo, Scene.of(photo, networks) if document.erasures else context.scene


def _with_filled(
    document: Document, context: EditContext, photo: Photo, scene: Scene, hole: Array, of_person: bool = True
) -> Document:
    """The document with one more erasure, which fills `hole`: a bool mask that spans the photo, at any size."""
    assert context.keep, "Only a worker erases."
    hole = resize(hole * np.uint8(255), photo.size) > 127
    window, filled = erase(scene, photo.pixels, hole)
    box = Box.around(hole).padded(_MARGIN, _MARGIN).overlapping(window)
    colour = Transform.into(window, size_of(filled)).box(box).crop(filled)
    patch = context.keep(_patch(colour, box.crop(hole) * np.uint8(255)))
    erasure = Erasure(id=next_id(document.erasures), patch=patch, box=box, of_person=of_person)
    return document.but(erasures=[*document.erasures, erasure])


def _patch(colour: Array, alpha: Array) -> Array:
    """RGBA, left black away from the hole, where it would only take time and room to store."""
    rgba = cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = alpha
    return cv2.copyTo(rgba, cv2.dilate(alpha, np.ones((2 * _MARGIN + 1,) * 2)))


def _body_at(scene: Scene, photo: Photo, image: Array, point: Point) -> tuple[Array, Box | None]:
    """A bool mask over `image`, a copy of the photo; and its window, if SAM is still looking at that.

    Where boxes overlap, the outline that holds the point decides.
    """
    click = Box(*point, *point).padded(0.5, 0.5)
    to_image = Transform.between(photo.size, size_of(image))
    around = [box for box in people_in(scene) if box.overlap(click)] or _small_people(scene, photo, click)
    bodies = []
    for box in sorted(around, key=lambda box: box.area)[:3]:
        window, logits = outline(scene.networks, image, to_image.box(box), QUICK)
        body = np.zeros(image.shape[:2], bool)
        window.crop(body)[:] = logits > 0
        if to_image.box(click).padded(2, 2).crop(body).any():
            return body, window
        bodies.append(body)
    if not bodies or not bodies[0].any():
        raise EditError("Nobody from the photo was found at that point.")
    return bodies[0], None


def _small_people(scene: Scene, photo: Photo, click: Box) -> list[Box]:
    """The boxes of people at a click who are too small to be detected in the whole photo, found in a crop of it."""
    reach = max(photo.size) / 7
    window = click.padded(reach, reach).snapped(photo.size)
    closer = Scene.of(Photo(window.crop(photo.pixels), None, photo.profile), scene.networks)
    boxes = map(Transform.into(window, closer.photo_size).inverse.box, people_in(closer))
    return [box for box in boxes if box.overlap(click)]


def _replacement_box(document: Document, body: Box) -> Box:
    """The box for whoever replaces the real person in `body`, in the photo's pixels.

    Someone who stands in full view gives their own height. For one who sits, or whom the frame cuts off, the ground
    plane gives it. Below the bottom edge, the head stays where it was and the feet are out of view.
    """
    adult = bounded(document, adult_at(document, body.foot))
    cut_above = body.y0 < _AT_EDGE * document.height
    cut_below = body.y1 > (1 - _AT_EDGE) * document.height
    standing = body.height > _UPRIGHT * body.width or body.height > _NEARLY_ADULT * adult
    height = body.height if standing and not (cut_above or cut_below) else max(adult, body.height)
    foot_row = body.y0 + height if cut_below else body.y1
    return Box.standing((body.centre[0], foot_row), ASPECT * height, height)
