"""The labels of what is in a photo already: the user's own, or regions to ignore where people were detected."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from compositor.analysis.ground_map import all_detections
from compositor.analysis.scene import Scene
from compositor.core import coco_format
from compositor.core.coco import CocoError, mask_of, reading
from compositor.core.frozen import Frozen
from compositor.core.geometry import Array, Box, Size
from compositor.core.photo import PhotoError
from compositor.core.skeleton import JOINTS
from compositor.dataset.recipe import DatasetError
from compositor.export.coco import PERSON, run_lengths

Annotation = dict[str, Any]
NO_KEYPOINTS: Annotation = {"keypoints": [0] * 3 * JOINTS, "num_keypoints": 0}
_HIDDEN = 1
"""COCO's flag for a keypoint that is labelled but cannot be seen."""
_LEAST_LEFT = 0.05
"""A label with less than this share still in sight is dropped. By eye."""


class Given(Frozen):
    """What the user's file says of one photo."""

    person: int = PERSON["id"]
    """The id of the category that added people get."""
    image: dict[str, Any] | None = None
    """The photo's entry in `images`; None if the file does not list it."""
    annotations: list[Annotation] = []
    covers_people: bool = False
    """Whether the photo's own people are labelled there. If not, they are detected."""


class Label(NamedTuple):
    """An annotation, and the pixels that it stands for: its mask, or without one its box."""

    annotation: Annotation
    window: Box
    inside: Array
    """(h, w) bool over the window."""

    @classmethod
    def of(cls, annotation: Annotation, size: Size) -> "Label":
        mask = mask_of(annotation.get("segmentation"), Box.from_xywh(*annotation["bbox"]), size)
        window = Box.around(mask)
        return cls(annotation, window, window.crop(mask).copy())

    def behind(self, added: Array) -> Annotation | None:
        """The annotation, cut where `added`, (H, W) bool, hides it. None if next to nothing is left."""
        left = self.inside & ~self.window.crop(added)
        if left.sum() == self.inside.sum():
            return self.annotation
        share = float(left.sum() / self.inside.sum())
        if share < _LEAST_LEFT:
            return None
        x, y = self.window[:2]
        tight = Box(*np.add(Box.around(left), (x, y, x, y)).tolist())
        old = Box.from_xywh(*self.annotation["bbox"])
        # An edge of the box moves only if the mask's own edge did.
        moved = Box(*(new if new != edge else own for new, edge, own in zip(tight, self.window, old, strict=True)))
        box = old.overlapping(moved) if old.overlap(moved) else tight
        changes: Annotation = {
            "bbox": [round(value, 2) for value in (box.x0, box.y0, box.width, box.height)],
            "area": round(self.annotation["area"] * share, 1),
            "visible": round(share, 3),
        }
        if self.annotation.get("segmentation"):
            changes |= {"segmentation": run_lengths(left, self.window, added.shape[::-1]), "area": int(left.sum())}
        if self.annotation.get("keypoints"):
            changes["keypoints"] = _keypoints_behind(self.annotation["keypoints"], added)
        return self.annotation | changes


class UserLabels:
    """A COCO file's categories, with one for the added people, and its annotations by each photo's file name."""

    def __init__(self, file: Path | None, category: str = PERSON["name"]) -> None:
        """`category` names the added people's, which is added unless the file has it. Raises `DatasetError`."""
        empty: Any = {"images": [], "annotations": [], "categories": []}
        content, checked = _read(file) if file else (empty, empty)
        self._file = file
        # `checked` has the ids as numbers where they can be, and lacks the fields that we do not know.
        ids = _numbered([one["id"] for one in checked["categories"]])
        self.categories = [
            one | {"id": ids[known["id"]]}
            for one, known in zip(content["categories"], checked["categories"], strict=True)
        ]
        own = next((one for one in self.categories if one["name"].strip().lower() == category.strip().lower()), None)
        self._has_people = own is not None
        if own is None:
            own = PERSON | {"id": max(ids.values(), default=0) + 1, "name": category}
            self.categories.append(own)
        elif len(own.get("keypoints") or PERSON["keypoints"]) != JOINTS:
            raise DatasetError(f"The category {category} has other keypoints than COCO's 17. Name another category.")
        own |= {name: own.get(name) or PERSON[name] for name in ("keypoints", "skeleton")}
        self._person = own["id"]

        licences = dict(
            zip((one["id"] for one in checked.get("licenses") or []), content.get("licenses") or [], strict=True)
        )
        self._images = defaultdict(list)
        for image, known in zip(content["images"], checked["images"], strict=True):
            entry = image | known | {"license": licences.get(known.get("license"))}
            self._images[PureWindowsPath(image["file_name"]).name].append(entry)
        if len({image["id"] for image in checked["images"]}) < len(checked["images"]):
            raise DatasetError(f"{file} gives one id to two images.")
        self._annotations = defaultdict(list)
        for annotation, known in zip(content["annotations"], checked["annotations"], strict=True):
            if known["category_id"] not in ids:
                raise DatasetError(f"{file} uses the category {known['category_id']}, and does not list it.")
            self._annotations[known["image_id"]].append(self._carried(annotation, known, ids[known["category_id"]]))

    def check(self, photos: Sequence[Path]) -> None:
        """Refuse a file that is about other photos."""
        if self._file and not any(photo.name in self._images for photo in photos):
            raise DatasetError(f"{self._file} lists none of these photos. They are matched by their file names.")

    def of(self, photo: Path) -> Given:
        """Photos of one name are told apart by the folders in their `file_name`."""
        images = self._images.get(photo.name, [])
        if not images:
            return Given(person=self._person)
        if len(images) > 1:
            images = [image for image in images if _ends_with(photo, image["file_name"])]
        if len(images) != 1:
            raise PhotoError(f"{self._file} lists several photos of this name.")
        annotations = self._annotations[images[0]["id"]]
        return Given(person=self._person, image=images[0], annotations=annotations, covers_people=self._has_people)

    def _carried(self, annotation: Annotation, known: Annotation, category: int) -> Annotation:
        """With every field that pycocotools needs. `id` becomes `source_id`."""
        carried = {name: value for name, value in annotation.items() if name not in {"id", "image_id"}}
        carried |= {
            "source_id": annotation.get("id"),
            "category_id": category,
            "bbox": list(known["bbox"]),
            "area": known.get("area") or Box.from_xywh(*known["bbox"]).area,
            "iscrowd": int(bool(known.get("iscrowd"))),
            "segmentation": known.get("segmentation") or [],
        }
        if keypoints := known.get("keypoints"):
            return carried | {"keypoints": keypoints, "num_keypoints": sum(flag > 0 for flag in keypoints[2::3])}
        return carried | NO_KEYPOINTS if category == self._person else carried


def check_size(given: Given, size: Size) -> None:
    """Raise `PhotoError` if the labels were drawn on a photo of another size."""
    if given.image and (given.image["width"], given.image["height"]) != size:
        raise PhotoError(
            f"It is {size[0]} × {size[1]} pixels when upright, but its annotations are for "
            f"{given.image['width']} × {given.image['height']}."
        )


def labels_of(scene: Scene, given: Given) -> list[Label]:
    """The user's labels, and an ignore region for each detected person unless those cover people."""
    size = scene.photo_size
    check_size(given, size)
    labels = [Label.of(annotation, size) for annotation in given.annotations]
    if given.covers_people:
        return labels
    windows = [scene.to_photo.box(box).snapped(size) for name, box in all_detections(scene) if name == "person"]
    return labels + [_ignored(window, given.person, size) for window in windows if window.area]


def _ignored(window: Box, category: int, size: Size) -> Label:
    """pycocotools ignores a crowd: a detection on it counts neither for nor against."""
    inside = np.ones((int(window.height), int(window.width)), bool)
    annotation = {
        "category_id": category,
        "iscrowd": 1,
        "ignore": 1,
        "detected": True,
        "bbox": [window.x0, window.y0, window.width, window.height],
        "area": window.area,
        "segmentation": run_lengths(inside, window, size),
    }
    return Label(annotation | NO_KEYPOINTS, window, inside)


def _keypoints_behind(keypoints: list[float], added: Array) -> list[float]:
    height, width = added.shape
    marked = list(keypoints)
    for index in range(0, len(keypoints) - 2, 3):
        x, y, flag = keypoints[index : index + 3]
        if flag and 0 <= x < width and 0 <= y < height and added[int(y), int(x)]:
            marked[index + 2] = _HIDDEN
    return marked


def _numbered(ids: list[int | str]) -> dict[int | str, int]:
    """Category ids stay as they are, unless some are names."""
    if all(isinstance(id, int) for id in ids):
        return {id: int(id) for id in ids}
    return {id: number for number, id in enumerate(ids, 1)}


def _ends_with(photo: Path, file_name: str) -> bool:
    parts = PureWindowsPath(file_name).parts
    return photo.absolute().parts[-len(parts) :] == parts


def _read(file: Path) -> tuple[Any, Any]:
    """The file's content as it is, and as `coco_format` reads it."""
    try:
        with reading(str(file)):
            content = json.loads(file.read_bytes())
            return content, TypeAdapter(coco_format.Set).validate_python(content)
    except CocoError as error:
        raise DatasetError(str(error)) from error
