"""Reads a COCO folder, ours or the full download. Pixels are read on demand and never held."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pycocotools import mask as rle
from pydantic import TypeAdapter, ValidationError

from compositor.core import coco_format
from compositor.core.geometry import Array, Box, Size
from compositor.core.licences import Licence
from compositor.core.photo import read_srgb
from compositor.core.skeleton import JOINTS, Skeleton

_SECURE_HOST = "https://s3.amazonaws.com/images.cocodataset.org/"
# From Tan et al., section 4.1. Area and margin are in pixels.
_MIN_AREA = 2500
_MIN_MARGIN = 18
_MAX_IOU = 0.3


class CocoError(Exception):
    """The folder is not laid out as COCO is."""


@dataclass(frozen=True, eq=False)
class Instance(Skeleton):
    category: str
    area: float
    crowd: bool
    segmentation: Any
    outlined: bool
    """Whether its mask is by COCO's annotators, and so may serve as the truth."""


def mask_of(segmentation: Any, box: Box, size: Size) -> Array:
    """(H, W) bool. Without a usable outline, the box."""
    width, height = size
    if isinstance(segmentation, list):
        segmentation = [polygon[: len(polygon) // 2 * 2] for polygon in segmentation if len(polygon) >= 6]
    if not segmentation or (isinstance(segmentation, dict) and tuple(segmentation["size"]) != (height, width)):
        filled = np.zeros((height, width), bool)
        box.crop(filled)[:] = True
        return filled
    if isinstance(segmentation, list):
        segmentation = rle.merge(rle.frPyObjects(segmentation, height, width))
    elif isinstance(segmentation["counts"], list):
        segmentation = rle.frPyObjects(segmentation, height, width)
    return np.ascontiguousarray(rle.decode(segmentation), dtype=bool)


@dataclass(frozen=True, eq=False)
class CocoPhoto:
    id: int
    """The file's own; for an id that is a name, a number made from it."""
    path: Path
    size: Size
    licence: Licence
    coco_url: str
    flickr_url: str
    instances: list[Instance]

    @property
    def people(self) -> list[Instance]:
        return [i for i in self.instances if i.category == "person" and not i.crowd]

    def pixels(self) -> Array:
        return read_srgb(self.path)

    def mask(self, instance: Instance) -> Array:
        return mask_of(instance.segmentation, instance.box, self.size)

    @property
    def url(self) -> str:
        return re.sub("^https?://images.cocodataset.org/", _SECURE_HOST, self.coco_url)

    @property
    def source(self) -> str:
        """The page that credits the photographer, if there is one."""
        flickr = re.match(r"https?://[^/]*flickr\.com/.*/(\d+)_", self.flickr_url)
        return f"https://www.flickr.com/photo.gne?id={flickr[1]}" if flickr else ""

    def unobstructed_people(self) -> list[Instance]:
        """Those who pass the filters of Tan et al., section 4.1, on area, distance from the frame and overlap."""
        return [
            person
            for person in self.people
            if person.area >= _MIN_AREA
            and person.box.margin(self.size) >= _MIN_MARGIN
            and all(person.box.iou(other.box) <= _MAX_IOU for other in self.instances if other is not person)
        ]

    def key(self, person: Instance) -> str:
        """Names a person by photo and box, which every copy of COCO agrees on."""
        return f"coco-{self.id}-{round(person.box.x0)}-{round(person.box.y0)}"


def read_split(root: Path, split: str) -> list[CocoPhoto]:
    """The photos of `train`, `val` or `scenes`, by id. The full download calls its splits `train2017` and `val2017`."""
    name = next((n for n in (split, f"{split}2017") if (root / "annotations" / f"instances_{n}.json").exists()), None)
    if name is None:
        raise CocoError(f"{root} has no annotations/instances_{split}.json or instances_{split}2017.json.")

    return read_set(root / "annotations" / f"instances_{name}.json", root / name)


def read_set(file: Path, folder: Path) -> list[CocoPhoto]:
    """The photos of any COCO-format file. Keypoints come from it, or from a `person_keypoints` file beside it."""
    data = _load(file, coco_format.Set)
    beside = _sibling(file, "person_keypoints")
    return photos_in(data, _load(beside, coco_format.Set)["annotations"] if beside else [], file.name, folder)


def photos_in(data: coco_format.Set, posed: list[coco_format.Annotation], name: str, folder: Path) -> list[CocoPhoto]:
    """The photos of a checked set, with keypoints from it or from `posed`. `name` is its file's, for messages."""
    posed = [*data["annotations"], *posed]
    poses = {(a["image_id"], *a["bbox"]): a["keypoints"] for a in posed if len(a.get("keypoints") or []) == 3 * JOINTS}
    no_pose = np.zeros((JOINTS, 3), np.float32)
    categories = {c["id"]: c["name"].strip().lower() for c in data["categories"]}
    licences: dict[object, Licence] = {
        e["id"]: Licence.from_url(e.get("url") or "", e.get("name") or "") for e in data.get("licenses") or []
    }
    instances = defaultdict(list)
    for a in data["annotations"]:
        if a["category_id"] not in categories:
            raise CocoError(f"{name} uses the category {a['category_id']}, and does not list it.")
        box = Box.from_xywh(*a["bbox"])
        pose = poses.get((a["image_id"], *a["bbox"]))
        shape = a.get("segmentation")
        instance = Instance(
            box=box,
            keypoints=np.array(pose, np.float32).reshape(JOINTS, 3) if pose else no_pose,
            category=categories[a["category_id"]],
            area=a.get("area") or box.area,
            crowd=bool(a.get("iscrowd")),
            segmentation=shape,
            outlined=bool(shape) and not a.get("model_labelled_mask"),
        )
        instances[a["image_id"]].append(instance)
    _check_ids(name, data)
    return [
        CocoPhoto(
            id=_number(i["id"]),
            path=folder / _relative_path(i["file_name"]),
            size=(i["width"], i["height"]),
            licence=licences.get(i.get("license"), Licence.UNKNOWN),
            coco_url=i.get("coco_url") or "",
            flickr_url=i.get("flickr_url") or "",
            instances=instances[i["id"]],
        )
        for i in sorted(data["images"], key=lambda i: (isinstance(i["id"], str), i["id"]))
    ]


def read_captions(file: Path) -> dict[int, str]:
    """Each photo's captions, joined, from a `captions` file beside an `instances` one."""
    captions: dict[int, str] = defaultdict(str)
    if beside := _sibling(file, "captions"):
        for entry in _load(beside, coco_format.Captions)["annotations"]:
            captions[_number(entry["image_id"])] += f" {entry['caption']}"
    return captions


def annotations_of(folder: Path) -> Path | None:
    """If the folder is a split of a set in COCO's layout, its `instances` file."""
    file = folder.resolve().parent / "annotations" / f"instances_{folder.resolve().name}.json"
    return file if file.is_file() else None


def _check_ids(file_name: str, data: coco_format.Set) -> None:
    """Refuse a set in which two photos share an id, since their annotations cannot be told apart."""
    names: dict[int | str, str] = {}
    for image in data["images"]:
        name = names.setdefault(image["id"], image["file_name"])
        if name != image["file_name"]:
            raise CocoError(f"{file_name} gives the id {image['id']} to both {name} and {image['file_name']}.")


def _number(id: int | str) -> int:
    return id if isinstance(id, int) else int.from_bytes(hashlib.sha256(ascii(id).encode()).digest()[:7])


def _relative_path(file_name: str) -> str:
    """With forward slashes. Of a path on the labeller's own Windows drive, only the name is of use."""
    path = PureWindowsPath(file_name)
    return path.name if path.drive and path.root else file_name.replace("\\", "/")


def _sibling(file: Path, kind: str) -> Path | None:
    other = file.with_name(file.name.replace("instances", kind, 1))
    return other if other != file and other.exists() else None


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns what goes wrong while the file of this name is parsed and checked into a `CocoError`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top"
        raise CocoError(f"{name} is not in COCO's format: at {place}: {first['msg']}.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise CocoError(f"Cannot read {name}: {error}") from error


def _load(file: Path, layout: Any) -> Any:
    with reading(file.name):
        return TypeAdapter(layout).validate_python(json.loads(file.read_bytes()))
