"""The things in a photo that an added person may stand behind."""

import numpy as np

from compositor.analysis.ground_map import GroundMap, base_of
from compositor.analysis.scene import Arrays, Scene
from compositor.core.document import Occluder
from compositor.core.geometry import Array, Box, resize
from compositor.core.masks import Mask, stability
from compositor.dataset.obstacles import obstacle_outlines

_MOST = 12
"""Only the largest detections are outlined, since each costs a pass of SAM's decoder."""
_SMALLEST = 400
"""The least area of a detection's box, in the view's pixels."""
_LEAST_STABILITY = 0.8
"""SAM's stability score below which an outline is too doubtful to hide anyone. By eye."""
_LEAST_IOU = 0.7
"""Between the detector's box and that of SAM's mask. By eye."""


def outlines(scene: Scene) -> list[Mask]:
    """A mask over the view for each object, person or obstacle that SAM outlines firmly. It is stored in the scene."""

    def outline() -> Arrays:
        scene.networks.sam.look_at(scene.view)
        masks = _detected(scene)
        masks += obstacle_outlines(scene, masks)
        return {"counts": np.array([Mask.of(mask).counts for mask in masks], str)}

    return [Mask(*scene.size, counts) for counts in scene.once("outlines", "2", outline)["counts"].tolist()]


def _detected(scene: Scene) -> list[Array]:
    boxes = sorted((Box(*row[:4]) for row in scene.objects.tolist()), key=lambda box: -box.area)
    boxes = [box for box in boxes[:_MOST] if box.area >= _SMALLEST]
    if not boxes:
        return []
    masks = []
    for box, logits, scores in zip(boxes, *scene.networks.sam.propose(np.array(boxes), None), strict=True):
        best = resize(logits[scores.argmax()], scene.size)
        if stability(best) >= _LEAST_STABILITY and Box.around(best > 0).iou(box) >= _LEAST_IOU:
            masks.append(best > 0)
    return masks


def occluders(scene: Scene, ground_map: GroundMap) -> list[Occluder]:
    """One for each of the `outlines`, with its base in the view's pixels."""
    return [
        Occluder(id=number, mask=mask, base=base_of(ground_map, Box.around(mask.grid())))
        for number, mask in enumerate(outlines(scene), 1)
    ]


def hidden_below(found: list[Occluder], scene: Scene) -> Array:
    """(H, W) float32 over the view: a person whose feet are above this row is hidden at that pixel. 0 hides nobody."""
    rows = np.zeros(scene.size[::-1], np.float32)
    for occluder in found:
        np.maximum(rows, occluder.base, out=rows, where=occluder.mask.grid() > 0)
    return rows
