"""Annotated people and objects as measurements of how tall an adult would be at a foot point."""

from compositor.analysis.objects import KNOWN_SIZES
from compositor.analysis.plane_fit import Ruler
from compositor.core.coco import CocoPhoto
from compositor.core.document import ADULT


def rulers(photo: CocoPhoto) -> list[Ruler]:
    found = []
    for instance in photo.instances:
        box = instance.box
        if instance.crowd or box.y0 < 2 or box.y1 > photo.size[1] - 2:
            continue
        if instance.category in KNOWN_SIZES:
            metres, spread = KNOWN_SIZES[instance.category]
            found.append(Ruler(box.foot, box.height * ADULT / metres, spread))
        elif instance.category != "person":
            continue
        elif (height := instance.standing_height) and box.height > 0.7 * height:
            found.append(Ruler(box.foot, height, 0.1 if instance.is_upright else 0.16))
        elif not instance.keypoints.any() and box.height > 2.3 * box.width and box.height < 80:
            found.append(Ruler(box.foot, box.height, 0.25))
    return found
