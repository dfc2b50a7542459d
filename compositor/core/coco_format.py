"""The parts of COCO's JSON that we read, for pydantic to check."""

from typing import Annotated, NotRequired

from pydantic import AfterValidator, Field, FiniteFloat, NonNegativeInt, PositiveInt
from typing_extensions import TypedDict

Coordinate = Annotated[FiniteFloat, Field(ge=-1e6, le=1e6)]
Id = Annotated[int | str, AfterValidator(lambda id: int(id) if str(id).strip().isdecimal() else id)]
"""Labelling tools write numbers, numbers in quotes, or names. 7 and "7" are one id."""


class RunLengths(TypedDict):
    size: tuple[PositiveInt, PositiveInt]
    counts: str | list[NonNegativeInt]


class Annotation(TypedDict):
    image_id: Id
    category_id: Id
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    area: NotRequired[FiniteFloat | None]
    iscrowd: NotRequired[bool | None]
    segmentation: NotRequired[list[list[Coordinate]] | RunLengths | None]
    keypoints: NotRequired[list[Coordinate] | None]
    model_labelled_mask: NotRequired[bool]


class Image(TypedDict):
    id: Id
    file_name: str
    width: PositiveInt
    height: PositiveInt
    license: NotRequired[Id | None]
    coco_url: NotRequired[str | None]
    flickr_url: NotRequired[str | None]


class Category(TypedDict):
    id: Id
    name: str


class Licence(TypedDict):
    id: Id
    url: NotRequired[str | None]
    name: NotRequired[str | None]


class Set(TypedDict):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]
    licenses: NotRequired[list[Licence] | None]


class Caption(TypedDict):
    image_id: Id
    caption: str


class Captions(TypedDict):
    annotations: list[Caption]
