"""Finds the people in a photo, and their masks."""

from typing import TYPE_CHECKING

import numpy as np

from compositor.analysis.ground_map import all_detections
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array, Box, Transform, resize, shrink, size_of
from compositor.core.photo import Photo
from compositor.people import ranker
from compositor.people.belongings import SURE, joined, thing_in, without_false_holes
from compositor.people.cut import CutError
from compositor.people.proposals import Proposer, window_around
from compositor.people.refine import QUICK, SHARP, close_up, from_box, refine, without_specks

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

# Rules of thumb.
_SAME_PERSON_IOU = 0.7
_CLEAR_EDGE = 0.4
"""A ready-made cut-out is transparent along more than this share of its edge."""
_CLEAR_BOTTOM = 0.1
"""And in more than this share of its bottom quarter."""
_LARGEST_CARRIED = 1.5
"""The area of a carried thing's box, over that of the person's."""
_REACH = 0.04
"""How near the body a carried thing's box comes, as a share of the person's height."""
_BELONGINGS = {27, 28, 31, 32, 33, 77}
"""COCO's ids of bags, umbrellas, ties and phones."""
_EQUIPMENT = {35, 36, 39, 40, 41, 42, 43}
"""Of skis, boards, bats, gloves and rackets."""


def is_ready_made(photo: Photo) -> bool:
    """Whether it is a cut-out already: transparent along most of its edge, and not just in a sky."""
    if photo.alpha is None:
        return False
    sides = (photo.alpha[0], photo.alpha[-1], photo.alpha[:, 0], photo.alpha[:, -1])
    return bool(
        np.mean([(side < 128).mean() for side in sides]) > _CLEAR_EDGE
        and (photo.alpha[-len(photo.alpha) // 4 :] < 128).mean() > _CLEAR_BOTTOM
    )


def people_in(scene: Scene) -> list[Box]:
    """The people's boxes in the photo's pixels, the largest first. DETR sometimes reports one person twice."""
    boxes = sorted(
        (scene.to_photo.box(b) for name, b in all_detections(scene) if name == "person"), key=lambda b: -b.area
    )
    return [box for index, box in enumerate(boxes) if all(box.iou(other) < _SAME_PERSON_IOU for other in boxes[:index])]


def ranked_mask(networks: "Networks", image: Array, box: Box) -> Array:
    """(H, W) bool: the ranker's choice among the proposals around a box of an (H, W, 3) uint8 sRGB image."""
    window = window_around(box, size_of(image))
    crop = shrink(window.crop(image), 1024)
    found = Proposer(networks, crop).around(Transform.into(window, size_of(crop)).box(box))
    mask = np.zeros(image.shape[:2], bool)
    window.crop(mask)[:] = resize(found.logits[ranker.scores(found.features).argmax()], size_of(window.crop(mask))) > 0
    if not mask.any():
        raise CutError("No outline was found for the person.")
    return mask


def outline(networks: "Networks", image: Array, box: Box, side: int = SHARP) -> tuple[Box, Array]:
    """For the person in a box: a window of the image, and their mask's logits over it.

    One look by SAM, at `side` pixels, is enough for a tight box. If it is not, see `ranked_mask` and `refine`.
    """
    if found := from_box(networks.sam, image, box, side):
        return found
    rough = ranked_mask(networks, image, box)
    return refine(networks.sam, image, Box.around(rough), rough)


def with_belongings(scene: Scene, image: Array, window: Box, logits: Array) -> tuple[Box, Array]:
    """A window and logits as `outline` has just given them, grown to hold the bags and umbrella that were detected."""
    body = np.zeros(image.shape[:2], bool)
    window.crop(body)[:] = logits > 0
    if not body.any() or not (things := _things_of(scene, body, _BELONGINGS)):
        return window, logits
    sam = scene.networks.sam
    is_in_view = _holds(window, things)
    wider = window if is_in_view else _around([window, *(thing.grown(1.2) for thing in things)]).snapped(size_of(image))
    pixels = close_up(image, wider)
    if not is_in_view:
        sam.look_at(pixels, QUICK)
    full = np.full(wider.crop(body).shape, -SURE)
    Transform.into(wider, size_of(full)).box(window).crop(full)[:] = logits
    grown = resize(full, size_of(pixels))
    for thing in map(Transform.into(wider, size_of(pixels)).box, things):
        grown = joined(grown, thing_in(sam, thing))
    return wider, resize(without_specks(without_false_holes(pixels, grown)), size_of(full))


def carried_by(scene: Scene, image: Array, body: Array, seen: Box | None = None) -> Array:
    """A generous bool mask of what is in a person's hands or under their feet, for erasing. `body` spans `image`.

    `seen` is the window that `outline` has just given, which spares SAM a second look at things inside it.
    """
    carried = np.zeros_like(body)
    if things := _things_of(scene, body, _BELONGINGS | _EQUIPMENT):
        sam = scene.networks.sam
        if seen and _holds(seen, things):
            window = seen
        else:
            margin = 4 * _REACH * Box.around(body).height
            window = _around(things).padded(margin, margin).snapped(size_of(image))
            sam.look_at(window.crop(image), QUICK)
        size = size_of(window.crop(image))
        for thing in things:
            near = Transform.into(window, size).box(thing).padded(2, 2)
            masks = sam.masks(Transform.between(size, sam.current.size).box(near), np.empty((0, 2)))
            near.crop(window.crop(carried))[:] |= near.crop(resize(masks.max(0), size) > 0)
    return carried


def _holds(window: Box, things: list[Box]) -> bool:
    return all(thing.overlap(window) > 0.99 * thing.area for thing in things)


def _things_of(scene: Scene, body: Array, kinds: set[int]) -> list[Box]:
    """The boxes of the detected objects of these kinds that touch a bool mask, in its pixels."""
    to_image = Transform.between(scene.size, size_of(body))
    own = Box.around(body)
    found = [(kind, to_image.box(Box(*corners))) for *corners, kind, _ in scene.objects.tolist() if kind in kinds]
    margin = _REACH * own.height
    # Only the nearest of a kind: a second umbrella that touches them is somebody else's.
    nearest = {
        kind: box
        for kind, box in sorted(found, key=lambda one: -abs(one[1].centre[0] - own.centre[0]))
        if box.area < _LARGEST_CARRIED * own.area and box.padded(margin, margin).crop(body).any()
    }
    return list(nearest.values())


def _around(boxes: list[Box]) -> Box:
    return Box(*np.min(boxes, 0)[:2], *np.max(boxes, 0)[2:])
