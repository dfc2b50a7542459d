"""Annotated people and objects as measurements of how tall an adult would be at a foot point."""

import numpy as np

from compositor.analysis.objects import ADULT, KNOWN_SIZES
from compositor.analysis.plane_fit import Ruler
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Box
from compositor.research.training.strips import free_strips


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


def training_crops(photo: CocoPhoto) -> list[Box]:
    """The whole photo and its people-free strips, and each again with the top or the bottom cut off."""
    feet = [ruler.foot[1] for ruler in rulers(photo)]
    if not feet:
        return []
    random = np.random.default_rng(photo.id)
    crops = []
    for box in [Box(0, 0, *photo.size), *free_strips(photo, 0.3)[:2]]:
        bottom = random.uniform(min(max(float(np.median(feet)) + 5, 0.7 * box.y1), box.y1), box.y1)
        top = random.uniform(0.05, 0.45) * min(float(np.median(feet)), bottom)
        crops += [box, Box(box.x0, top, box.x1, bottom).snapped(photo.size)]
    return crops
