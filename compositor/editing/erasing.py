"""Removing and replacing the people who were in the photo."""

from typing import Literal

import numpy as np

from compositor.analysis.scene import Scene
from compositor.compose import next_id
from compositor.core.document import Document, Erasure
from compositor.core.geometry import Array, Box, Point, Transform, resize, size_of
from compositor.core.masks import GRID
from compositor.core.photo import Photo, shrunk_srgb
from compositor.editing.context import Edit, EditContext, EditError, Place, adult_at, bounded, inside
from compositor.editing.people import cast_in, check_room, with_people
from compositor.editing.removal import erase, shadow_of, widened
from compositor.people.detection import carried_by, outline, people_in
from compositor.render.picture import Renderer
from compositor.where.room import ASPECT

MAX_ERASURES = 40


class Erase(Edit):
    """Remove the real person at a point, with their shadow. With `replace`, someone from the pool takes their place."""

    op: Literal["erase"]
    point: Place
    replace: bool = False

    def apply(self, document: Document, context: EditContext) -> Document:
        if len(document.erasures) >= MAX_ERASURES:
            raise EditError(f"At most {MAX_ERASURES} people can be erased from one picture.")
        if self.replace:
            check_room(document)
        point, networks = inside(document, self.point), context.scene.networks
        photo = Renderer(context.pool.cutout).background(document, context.photo())
        scene = Scene.of(photo, networks) if document.erasures else context.scene
        image = shrunk_srgb(photo, GRID)
        body = _body_at(scene, photo, image, point)
        gone = widened(body | carried_by(scene, image, body)) | shadow_of(scene, body)
        hole = resize(gone * np.uint8(255), photo.size) > 127
        window, filled = erase(scene, photo.pixels, hole)

        assert context.keep, "Only a worker erases."
        box = Box.around(hole).padded(16, 16).overlapping(window)
        patch = np.dstack(
            [Transform.into(window, size_of(filled)).box(box).crop(filled), box.crop(hole) * np.uint8(255)]
        )
        erasure = Erasure(id=next_id(document.erasures), patch=context.keep(patch), box=box)
        document = document.but(erasures=[*document.erasures, erasure])
        if not self.replace:
            return document
        place = _place_of(document, Transform.between(size_of(body), photo.size).box(Box.around(body)))
        person = cast_in(document, context, place, document.people, None, None, next_id(document.people))
        return with_people(document, [*document.people, person])


def _body_at(scene: Scene, photo: Photo, image: Array, point: Point) -> Array:
    """A bool mask over `image`, a copy of the photo. Where boxes overlap, the outline that holds the point decides."""
    click = Box(*point, *point).padded(0.5, 0.5)
    to_image, bodies = Transform.between(photo.size, size_of(image)), []
    around = [box for box in people_in(scene) if box.overlap(click)] or _small_people(scene, photo, click)
    for box in sorted(around, key=lambda box: box.area)[:3]:
        window, logits = outline(scene.networks, image, to_image.box(box))
        bodies.append(body := np.zeros(image.shape[:2], bool))
        window.crop(body)[:] = logits > 0
        if to_image.box(click).padded(2, 2).crop(body).any():
            return body
    if not bodies or not bodies[0].any():
        raise EditError("Nobody from the photo was found at that point.")
    return bodies[0]


def _small_people(scene: Scene, photo: Photo, click: Box) -> list[Box]:
    """Those who are too small for the detector in the whole photo."""
    reach = max(photo.size) / 7
    window = click.padded(reach, reach).snapped(photo.size)
    closer = Scene.of(Photo(window.crop(photo.pixels), None, photo.profile), scene.networks)
    boxes = map(Transform.into(window, closer.photo_size).inverse.box, people_in(closer))
    return [box for box in boxes if box.overlap(click)]


def _place_of(document: Document, body: Box) -> Box:
    """Where an adult stands in for them. Someone whom the frame cuts off had their feet below it."""
    adult = bounded(document, adult_at(document, body.y1))
    if body.y1 > 0.99 * document.height:
        height = max(adult, body.height)
        return Box.standing((body.centre[0], body.y0 + height), ASPECT * height, height)
    height = body.height if body.height > 0.8 * adult else adult
    return Box.standing(body.foot, ASPECT * height, height)
