"""Untouched, people-free strips of photos, in which the height of a person at some row is known."""

from itertools import pairwise

from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Box, Size


def free_strips(photo: CocoPhoto, narrowest: float = 0.5) -> list[Box]:
    """The full-height strips that hold nobody, widest first. `narrowest` is a fraction of the photo's height."""
    return strips_between([i.box for i in photo.instances if i.category == "person"], photo.size, narrowest)


def tests_scale(photo: CocoPhoto) -> bool:
    """Whether it has an upright person and a strip without people. No such photo is trained on for scale."""
    return any(person.is_upright for person in photo.people) and bool(free_strips(photo))


def strips_between(boxes: list[Box], size: Size, narrowest: float) -> list[Box]:
    """The full-height strips of a picture that touch none of these boxes, widest first."""
    width, height = size
    taken = [(0.0, 0.0)]
    for box in sorted(boxes):
        if box.x0 <= taken[-1][1]:
            taken[-1] = (taken[-1][0], max(taken[-1][1], box.x1))
        else:
            taken.append((box.x0, box.x1))
    gaps = [Box(left[1], 0, right[0], height) for left, right in pairwise([*taken, (width, width)])]
    return sorted((gap.snapped(size) for gap in gaps if gap.width >= narrowest * height), key=lambda g: -g.width)
