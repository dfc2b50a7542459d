"""The added people as COCO annotations: boxes, visible masks and keypoints."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from compositor.core.document import Document, Person
from compositor.core.geometry import Array, Box
from compositor.core.licences import Licence
from compositor.core.masks import Mask
from compositor.core.skeleton import MIRRORED
from compositor.export.flat import ExportSource
from compositor.export.tags import COMPOSITE

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_NAMES = ["nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right"))]
_SKELETON = [
    *([16, 14], [14, 12], [17, 15], [15, 13], [12, 13], [6, 12], [7, 13], [6, 7], [6, 8], [7, 9], [8, 10]),
    *([9, 11], [2, 3], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6], [5, 7]),
]
_LICENCES = {licence: number for number, licence in enumerate(Licence, 1)}


def annotate(source: ExportSource) -> bytes:
    """COCO JSON for one picture, whose file is called `source.name`."""
    document = source.document
    solid = document.but(style="white", people=[p.but(retouch=p.retouch.but(opacity=1)) for p in document.people])
    figures = list(source.renderer.figures(solid, None))
    owners = np.zeros(document.size[::-1], np.uint8, order="F")
    for number, figure in enumerate(figures, 1):
        figure.whole.window.crop(owners)[figure.shown.alpha > 127] = number
    annotations = []
    for number, figure in enumerate(figures, 1):
        window = figure.whole.window
        visible = owners == number
        if area := int(window.crop(visible).sum()):
            box = Box.around(window.crop(visible))
            covered = np.zeros_like(visible)
            window.crop(covered)[:] = (figure.whole.alpha > 127) & ~window.crop(visible)
            joints = _keypoints(document, figure.person, covered)
            annotations.append(
                {
                    "category_id": 1,
                    "iscrowd": 0,
                    "bbox": [window.x0 + box.x0, window.y0 + box.y0, box.width, box.height],
                    "area": area,
                    "segmentation": {"size": visible.shape, "counts": Mask.of(visible).counts},
                    "keypoints": [value for joint in joints for value in joint],
                    "num_keypoints": sum(joint[2] > 0 for joint in joints),
                    "keypoints_estimated": figure.person.estimated,
                    "segment": figure.person.segment,
                    "license": _LICENCES[figure.person.credit.licence],
                }
            )
    image = {"width": document.width, "height": document.height, "attribution": document.attribution}
    image["license"] = document.binding_licence and _LICENCES[document.binding_licence]
    return merge([(source.name, json.dumps({"images": [image], "annotations": annotations}).encode())])


def merge(sets: Iterable[tuple[str, bytes]]) -> bytes:
    """Join results of `annotate`, each given with its picture's file name, into one COCO JSON with new ids."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (name, content) in enumerate(sets, 1):
        data = json.loads(content)
        images.append({**data["images"][0], "id": number, "file_name": name})
        for annotation in data["annotations"]:
            annotations.append({**annotation, "id": len(annotations) + 1, "image_id": number})
    person = {"id": 1, "name": "person", "supercategory": "person", "keypoints": _NAMES, "skeleton": _SKELETON}
    description = "Composites by Passerby. Only the added people are annotated. Keypoints come from COCO, CC BY 4.0."
    data = {
        "info": {"description": description, "digital_source_type": COMPOSITE},
        "licenses": [{"id": id, "name": licence, "url": licence.url} for licence, id in _LICENCES.items()],
        "categories": [person],
        "images": images,
        "annotations": annotations,
    }
    return json.dumps(data).encode()


def _keypoints(document: Document, person: Person, covered: Array) -> list[tuple[float, float, int]]:
    """The 17 keypoints in the photo's pixels, with left and right swapped by a flip.

    A joint is hidden where `covered`, (H, W) bool, is true, and unlabelled beyond the frame.
    """
    joints = list(person.keypoints) or [(0, 0, 0)] * len(_NAMES)
    if person.flip:
        joints = [(1 - x, y, seen) for x, y, seen in (joints[index] for index in MIRRORED)]
    placed = []
    for x, y, seen in joints:
        x, y = document.point_of(person, (x, y))
        if seen and 0 <= x < covered.shape[1] and 0 <= y < covered.shape[0]:
            placed.append((round(x, 1), round(y, 1), 1 if covered[int(y), int(x)] else seen))
        else:
            placed.append((0, 0, 0))
    return placed
