"""Reads a COCO folder, ours or the full download. Pixels are read on demand and never held."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from compositor.geometry import Array, Box, Size
from compositor.photo import read_srgb

KEYPOINTS = 17
_BOX = TypeAdapter(tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat])
SHOULDERS, HIPS, KNEES, ANKLES = [5, 6], [11, 12], [13, 14], [15, 16]


class CocoError(Exception):
    """The folder is not laid out as COCO is."""


@dataclass(frozen=True, eq=False)
class Instance:
    category: str
    box: Box
    area: float
    crowd: bool
    segmentation: Any
    keypoints: Array
    """(17, 3): x, y, and 0 for unlabelled, 1 for hidden, 2 for visible."""
    outlined: bool = False
    """Whether its mask is by COCO's annotators, and so may serve as the truth."""

    @property
    def is_whole(self) -> bool:
        """Whether the annotators saw both ankles, a knee and a shoulder."""
        seen = self.keypoints[:, 2] == 2
        return bool(seen[ANKLES].all() and seen[KNEES].any() and seen[SHOULDERS].any())

    @property
    def is_upright(self) -> bool:
        """Whether this is a whole person whose box is as tall as they are: trunk and legs near vertical."""
        if not self.is_whole or not self.keypoints[SHOULDERS + HIPS + KNEES, 2].all():
            return False
        chain = np.array([self.keypoints[pair, :2] for pair in (SHOULDERS, HIPS, KNEES, ANKLES)])
        steps = np.diff(chain, axis=0)
        drop, length = steps[..., 1].sum(0).max(), np.linalg.norm(steps, axis=-1).sum(0).mean()
        thigh = steps[1, :, 1].max()
        return bool(drop > 0.95 * length and thigh > 0.24 * drop and 0.66 < drop / self.box.height < 0.85)


@dataclass(frozen=True, eq=False)
class CocoPhoto:
    id: int
    path: Path
    size: Size
    licence_url: str
    coco_url: str
    flickr_url: str
    instances: list[Instance]

    @property
    def people(self) -> list[Instance]:
        return [i for i in self.instances if i.category == "person" and not i.crowd]

    def pixels(self) -> Array:
        return read_srgb(self.path)

    def mask(self, instance: Instance) -> Array:
        """(H, W) bool. An instance without an outline gets its box."""
        width, height = self.size
        shape = instance.segmentation
        if not shape:
            filled = np.zeros((height, width), bool)
            instance.box.crop(filled)[:] = True
            return filled
        if isinstance(shape, list):
            shape = rle.merge(rle.frPyObjects(shape, height, width))
        elif isinstance(shape["counts"], list):
            shape = rle.frPyObjects(shape, height, width)
        return np.ascontiguousarray(rle.decode(shape), dtype=bool)

    def unobstructed_people(self) -> list[Instance]:
        """Those who pass the three filters of Tan et al., section 4.1."""
        return [
            person
            for person in self.people
            if person.area >= 2500
            and person.box.margin(self.size) >= 18
            and all(person.box.iou(other.box) <= 0.3 for other in self.instances if other is not person)
        ]

    def key(self, person: Instance) -> str:
        """Names a person by photo and box, which every copy of COCO agrees on."""
        return f"coco-{self.id}-{round(person.box.x0)}-{round(person.box.y0)}"


def read_split(root: Path, split: str) -> list[CocoPhoto]:
    """The photos of `train`, `val` or `scenes`, by id. The full download calls its splits `train2017` and `val2017`."""
    name = next((n for n in (split, f"{split}2017") if (root / "annotations" / f"instances_{n}.json").exists()), None)
    if name is None:
        raise CocoError(f"{root} has no annotations/instances_{split}.json or instances_{split}2017.json.")

    def load(kind: str) -> Any:
        try:
            return json.loads((root / "annotations" / f"{kind}_{name}.json").read_bytes())
        except (OSError, ValueError) as error:
            raise CocoError(f"Cannot read annotations/{kind}_{name}.json in {root}: {error}") from error

    poses = {
        (a["image_id"], *a["bbox"]): np.array(a["keypoints"], np.float32).reshape(KEYPOINTS, 3)
        for a in load("person_keypoints")["annotations"]
    }
    no_pose = np.zeros((KEYPOINTS, 3), np.float32)
    data = load("instances")
    categories = {c["id"]: c["name"] for c in data["categories"]}
    licences = {entry["id"]: entry["url"] for entry in data["licenses"]}
    instances = defaultdict(list)
    for a in data["annotations"]:
        try:
            box = Box.from_xywh(*_BOX.validate_python(a["bbox"]))
        except ValidationError as error:
            raise CocoError(f"A box in instances_{name}.json is not four numbers: {a['bbox']}.") from error
        pose = poses.get((a["image_id"], *a["bbox"]), no_pose)
        shape = a["segmentation"]
        outlined = bool(shape) and not a.get("model_labelled_mask")
        instances[a["image_id"]].append(
            Instance(categories[a["category_id"]], box, a["area"], bool(a["iscrowd"]), shape, pose, outlined)
        )
    return [
        CocoPhoto(
            id=i["id"],
            path=root / name / i["file_name"],
            size=(i["width"], i["height"]),
            licence_url=licences[i["license"]],
            coco_url=i["coco_url"],
            flickr_url=i["flickr_url"],
            instances=instances[i["id"]],
        )
        for i in sorted(data["images"], key=lambda i: i["id"])
    ]
