"""Edits to the objects that people pass behind."""

from typing import Literal

from compositor.analysis.ground_map import all_detections, base_of, map_ground
from compositor.analysis.object_masks import object_at
from compositor.compose import next_id
from compositor.core.document import Document, Occluder
from compositor.core.geometry import Box, Transform, resize, size_of
from compositor.core.masks import GRID, Mask, brushed
from compositor.core.photo import shrunk_srgb
from compositor.editing.context import Edit, EditContext, EditError, Pixels, Place, Stroke, inside

MAX_OBJECTS = 20
_SAME_OBJECT = 0.8
"""A new mask with this share of its area inside an object's is that object, or a part of it. By eye."""


class Occlude(Edit):
    """Cut out the object at a point. People whose feet are above its base pass behind it."""

    op: Literal["occlude"]
    point: Place

    def apply(self, document: Document, context: EditContext) -> Document:
        if sum(not occluder.automatic for occluder in document.occluders) >= MAX_OBJECTS:
            raise EditError(f"A picture holds at most {MAX_OBJECTS} objects.")
        point = inside(document, self.point)
        sam = context.scene.networks.sam
        image = shrunk_srgb(context.photo(), GRID)
        ground_map = map_ground(context.scene)
        from_photo = Transform.between(document.size, size_of(image))
        from_view = Transform.between(ground_map.size, size_of(image))
        detected = [from_view.box(box) for _, box in all_detections(context.scene)]
        found = object_at(sam, image, from_photo.point(point), detected)
        if not found.any():
            raise EditError("No object was found at that point.")
        for known in document.occluders:
            if (resize(known.mask.grid(), size_of(found))[found] > 127).mean() > _SAME_OBJECT:
                raise EditError(f"That is object {known.id} already. Brush its mask to change it.")
        base = context.scene.to_photo.sy * base_of(ground_map, from_view.inverse.box(Box.around(found)))
        occluder = Occluder(id=next_id(document.occluders), mask=Mask.of(found), base=base)
        return document.but(occluders=[*document.occluders, occluder])


class Brush(Stroke):
    """Add a stroke to an object's mask, or rub it out. Its base stays where it is."""

    op: Literal["brush"]
    object: int
    add: bool = True

    def apply(self, document: Document, context: EditContext) -> Document:
        old = _object(document, self.object)
        mask = brushed(old.mask, document.size, self.points, self.radius, self.add)
        return _with_replaced(document, old, None if mask is None else old.but(mask=mask, automatic=False))


class Base(Edit):
    """Set the row at which an object meets the ground."""

    op: Literal["base"]
    object: int
    row: Pixels

    def apply(self, document: Document, context: EditContext) -> Document:
        old = _object(document, self.object)
        return _with_replaced(document, old, old.but(base=self.row, automatic=False))


class Reveal(Edit):
    """Forget an object, so that it hides nobody."""

    op: Literal["reveal"]
    object: int

    def apply(self, document: Document, context: EditContext) -> Document:
        return _with_replaced(document, _object(document, self.object), None)


def _object(document: Document, id: int) -> Occluder:
    for occluder in document.occluders:
        if occluder.id == id:
            return occluder
    raise EditError(f"There is no object {id} in this picture.")


def _with_replaced(document: Document, old: Occluder, new: Occluder | None) -> Document:
    """The document with one object replaced, or removed if `new` is None."""
    occluders = (new if occluder == old else occluder for occluder in document.occluders)
    return document.but(occluders=[occluder for occluder in occluders if occluder])
