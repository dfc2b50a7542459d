"""Reads the DoorDetect set (Arduengo et al., 2021): rooms and building fronts, with a box on each door."""

from collections.abc import Iterator
from pathlib import Path

from compositor.core.geometry import Box

FOLDER = "DoorDetect-Dataset"
_DOOR = "0"
_MARGIN = 0.02


def door_boxes(data: Path) -> Iterator[tuple[Path, list[Box]]]:
    """Each photo with room doors that are in view from top to bottom, and their boxes as fractions of the photo."""
    for path in sorted((data / FOLDER / "images").iterdir()):
        doors = []
        for line in (data / FOLDER / "labels" / f"{path.stem}.txt").read_text().splitlines():
            kind, *numbers = line.split()
            x, y, width, height = map(float, numbers)
            box = Box(x, y, x, y).padded(width / 2, height / 2)
            if kind == _DOOR and box.y0 > _MARGIN and box.y1 < 1 - _MARGIN:
                doors.append(box)
        if doors:
            yield path, doors
