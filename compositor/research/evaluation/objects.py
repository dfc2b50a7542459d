"""How well DETR finds what placing needs: from pixels, and through the bridge from DINOv2's patches."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from compositor.analysis.ground_map import all_detections, detections
from compositor.core.coco import CocoPhoto
from compositor.core.geometry import Box
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.statistics import Samples, Table, estimate_with_interval

GROUPS = {
    "people": {"person"},
    "vehicles": {"bicycle", "car", "motorcycle", "bus", "train", "truck"},
    "animals": {"dog", "horse", "sheep", "cow", "elephant", "zebra", "giraffe"},
    "seats": {"bench", "chair", "couch"},
}
_SHORTEST = 0.1
"""A box counts if it is taller than this share of the photo."""
_LEAST_IOU = 0.5


def measure(data: EvaluationData) -> Table:
    """For each group and detector: recall, precision, and the mean error in the heights of the boxes found."""
    samples: dict[str, dict[str, Samples]] = defaultdict(lambda: defaultdict(list))
    for photo in tqdm(data.val, "Finding objects"):
        with data.scene(photo.id, photo.pixels) as scene:
            by_detector = {"DETR": all_detections(scene), "the bridge": detections(scene)}
        for group, names in GROUPS.items():
            for detector, found in by_detector.items():
                boxes = [scene.to_photo.box(box) for name, box in found if name in names]
                for column, value in _outcomes(photo, names, boxes):
                    samples[f"{group}, by {detector}"][column].append((photo.id, value))
    return {
        row: {column: estimate_with_interval(values, np.mean) for column, values in sorted(columns.items())}
        for row, columns in sorted(samples.items())
    }


def _outcomes(photo: CocoPhoto, names: set[str], found: list[Box]) -> Iterator[tuple[str, float]]:
    """Each true box takes the found one that fits it best. Those left over are false."""
    shortest = _SHORTEST * photo.size[1]
    left = list(found)
    for true in (one.box for one in photo.instances if one.category in names and not one.crowd):
        match = max((box for box in left if box.iou(true) > _LEAST_IOU), key=true.iou, default=None)
        if match:
            left.remove(match)
        if true.height > shortest:
            yield "recall", match is not None
            if match:
                yield "precision", True
                yield "height error", abs(match.height / true.height - 1)
    yield from (("precision", False) for box in left if box.height > shortest)
