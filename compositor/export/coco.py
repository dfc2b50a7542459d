"""The added people as COCO annotations: boxes, visible masks and keypoints."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as rle

from compositor.core.document import Document, Person
from compositor.core.geometry import Array, Box, Size
from compositor.core.licences import Licence
from compositor.core.skeleton import MIRRORED
from compositor.export.flat import ExportSource
from compositor.export.tags import COMPOSITE
from compositor.render.picture import Figure

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_NAMES = ["nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right"))]
_SKELETON = [
    *([16, 14], [14, 12], [17, 15], [15, 13], [12, 13], [6, 12], [7, 13], [6, 7], [6, 8], [7, 9], [8, 10]),
    *([9, 11], [2, 3], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6], [5, 7]),
]
_LICENCES = {licence: number for number, licence in enumerate(Licence, 1)}
PERSON: dict[str, Any] = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": _NAMES,
    "skeleton": _SKELETON,
}


class Annotated(NamedTuple):
    """An added person who shows."""

    person: Person
    window: Box
    """Whole pixels of the photo."""
    visible: Array
    """(h, w) bool over the window."""
    annotation: dict[str, Any]
    """Without `id` and `image_id`."""


def annotate(source: ExportSource) -> bytes:
    """COCO JSON for one picture, whose file is called `source.name`."""
    document = source.document
    solid = document.but(style="white", people=[p.but(retouch=p.retouch.but(opacity=1)) for p in document.people])
    annotations = [one.annotation for one in annotated(document, source.renderer.figures(solid, None))]
    return json.dumps(data_set([(image_of(document) | {"file_name": source.name}, annotations)])).encode()


def annotated(document: Document, figures: Iterable[Figure]) -> list[Annotated]:
    """The people who show, from far to near. `figures` are the document's, drawn opaque."""
    nearer = np.zeros(document.size[::-1], bool)
    found = []
    for figure in reversed(list(figures)):
        window = figure.whole.window
        visible = (figure.shown.alpha > 127) & ~window.crop(nearer)
        if not visible.any():
            continue
        window.crop(nearer)[visible] = True
        box = Box.around(visible)
        joints = _keypoints(document, figure.person, window, (figure.whole.alpha > 127) & ~visible)
        annotation = {
            "category_id": PERSON["id"],
            "iscrowd": 0,
            "bbox": [window.x0 + box.x0, window.y0 + box.y0, box.width, box.height],
            "area": int(visible.sum()),
            "segmentation": run_lengths(visible, window, document.size),
            "keypoints": [value for joint in joints for value in joint],
            "num_keypoints": sum(joint[2] > 0 for joint in joints),
            "keypoints_estimated": figure.person.estimated,
            "person": figure.person.id,
            "segment": figure.person.segment,
            "license": _LICENCES[figure.person.credit.licence],
        }
        found.append(Annotated(figure.person, window, visible, annotation))
    return found[::-1]


def run_lengths(inside: Array, window: Box, size: Size) -> dict[str, Any]:
    """COCO's compressed RLE for a picture of this size, from an (h, w) bool mask over a window of whole pixels."""
    width, height = size
    columns, rows = np.nonzero(np.diff(inside.T, prepend=False, append=False))
    changes = (columns + int(window.x0)) * height + rows + int(window.y0)
    # A run that ends at the bottom of one column and goes on at the top of the next is a single run.
    changes, repeats = np.unique(changes, return_counts=True)
    changes = changes[(repeats == 1) & (changes < width * height)]
    counts = np.diff(changes, prepend=0, append=width * height).tolist()
    code = rle.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": code["counts"].decode()}


def image_of(document: Document) -> dict[str, Any]:
    """A picture's entry in `images`, without `id` and `file_name`."""
    return {
        "width": document.width,
        "height": document.height,
        "attribution": document.attribution,
        "license": document.binding_licence and _LICENCES[document.binding_licence],
    }


def merge(sets: Iterable[tuple[str, bytes]]) -> bytes:
    """Join results of `annotate`, each given with its picture's file name, into one COCO JSON with new ids."""
    parsed = ((name, json.loads(content)) for name, content in sets)
    pictures = ((data["images"][0] | {"file_name": name}, data["annotations"]) for name, data in parsed)
    return json.dumps(data_set(pictures)).encode()


def data_set(
    pictures: Iterable[tuple[dict[str, Any], list[dict[str, Any]]]],
    categories: Sequence[dict[str, Any]] = (PERSON,),
    scope: str = "Only the added people are annotated.",
) -> dict[str, Any]:
    """A whole COCO file's content, from each picture's entry and annotations. Both are numbered from 1."""
    images = []
    numbered: list[dict[str, Any]] = []
    for number, (image, annotations) in enumerate(pictures, 1):
        images.append(image | {"id": number})
        for annotation in annotations:
            numbered.append(annotation | {"id": len(numbered) + 1, "image_id": number})
    description = f"Composites by Passerby. {scope} Keypoints come from COCO, CC BY 4.0."
    return {
        "info": {"description": description, "digital_source_type": COMPOSITE},
        "licenses": [{"id": id, "name": licence, "url": licence.url} for licence, id in _LICENCES.items()],
        "categories": list(categories),
        "images": images,
        "annotations": numbered,
    }


def _keypoints(document: Document, person: Person, window: Box, covered: Array) -> list[tuple[float, float, int]]:
    """The 17 keypoints in the photo's pixels, with left and right swapped by a flip.

    A joint is hidden where `covered`, (h, w) bool over the window, is true, and unlabelled beyond the frame.
    """
    joints = list(person.keypoints) or [(0, 0, 0)] * len(_NAMES)
    if person.flip:
        joints = [(1 - x, y, seen) for x, y, seen in (joints[index] for index in MIRRORED)]
    placed = []
    for x, y, seen in joints:
        x, y = document.point_of(person, (x, y))
        if seen and 0 <= x < document.width and 0 <= y < document.height:
            is_within = window.x0 <= x < window.x1 and window.y0 <= y < window.y1
            is_covered = is_within and covered[int(y - window.y0), int(x - window.x0)]
            placed.append((round(x, 1), round(y, 1), 1 if is_covered else seen))
        else:
            placed.append((0, 0, 0))
    return placed
