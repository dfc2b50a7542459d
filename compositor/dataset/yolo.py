"""Ultralytics' format for detection: a text file of boxes for each picture, and `data.yaml`."""

from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from compositor.core.geometry import Box
from compositor.dataset.variants import Record

NEEDED_SPLITS = ("train", "val")


def labels(record: Record, categories: Sequence[dict[str, Any]]) -> bytes:
    """One line for each box: its class, centre and size, as fractions of the picture.

    The format has no ignore regions. A detected person is written as a person, and a crowd is left out.
    """
    classes = {category["id"]: number for number, category in enumerate(categories)}
    width = record.image["width"]
    height = record.image["height"]
    lines = []
    for annotation in record.annotations:
        box = Box.from_xywh(*annotation["bbox"]).overlapping(Box(0, 0, width, height))
        if box.area and (not annotation["iscrowd"] or annotation.get("detected")):
            values = (box.centre[0] / width, box.centre[1] / height, box.width / width, box.height / height)
            lines.append(" ".join([str(classes[annotation["category_id"]]), *(f"{value:.6f}" for value in values)]))
    return "".join(f"{line}\n" for line in lines).encode()


def description(splits: Iterable[str], categories: Sequence[dict[str, Any]]) -> bytes:
    """`data.yaml`. It has no `path`, so Ultralytics looks beside it, wherever the folder is moved."""
    folders = {split: f"images/{split}" for split in splits if split in (*NEEDED_SPLITS, "test")}
    names = {number: category["name"] for number, category in enumerate(categories)}
    return yaml.safe_dump(folders | {"names": names}, sort_keys=False, allow_unicode=True).encode()
