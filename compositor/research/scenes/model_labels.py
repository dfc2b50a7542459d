"""Reads the labels that a model gave by looking at photos. Each file is keyed by a photo's folder and name."""

import json
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from compositor.assets import ASSETS
from compositor.core.document import ADULT
from compositor.core.frozen import Frozen
from compositor.core.geometry import Point


class Sunlight(Frozen):
    light: Literal["sun", "soft", "indoor"]
    direction: float | None = None
    """Where shadows fall on the ground, in degrees: 0 to the right, 90 towards the camera."""
    length: float | None = None
    """Of a shadow, over the height of what casts it."""


class KnownHeight(Frozen):
    """Something that stands on the ground, such as a door. Places are fractions of the photo's sides."""

    foot: Point
    top: float
    metres: float

    @property
    def adult(self) -> float:
        """The height of an adult who stood there, as a fraction of the photo's."""
        return (self.foot[1] - self.top) * ADULT / self.metres


class Scale(Frozen):
    horizon: float | None
    rulers: list[KnownHeight]


class ModelLabels(NamedTuple):
    sunlight: dict[str, Sunlight]
    scale: dict[str, Scale]
    regions: dict[str, dict[str, list[list[float]]]]
    """For each kind of region, polygons that lie inside it: x, y, x, y… in hundredths of the photo's sides."""


@cache
def model_labels() -> ModelLabels:
    files = [
        json.loads((ASSETS / "labels" / f"{name}.json").read_bytes()) for name in ("sunlight", "rulers", "regions")
    ]
    return TypeAdapter(ModelLabels).validate_python(files)


def key_of(photo: Path) -> str:
    """Such as `train/000000000049.jpg`. The full download's `train2017` counts as `train`."""
    return f"{photo.parent.name.removesuffix('2017')}/{photo.name}"
