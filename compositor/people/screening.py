"""Which annotated people may enter a pool."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from compositor.assets import ASSETS
from compositor.core.coco import CocoPhoto, Instance
from compositor.core.licences import Licence
from compositor.people.cut import MIN_HEIGHT

_UNSUITABLE = re.compile(
    r"\b(bab(y|ies)|boys?|girls?|child(ren)?|kids?|toddlers?|teens?|teenage\w*|little league"
    r"|bikinis?|swim\w*|bathing|wet ?suits?|underwear|shirtless|topless|naked|nude)\b",
    re.IGNORECASE,
)
_LEAST_ASPECT = 1.25
"""Height over width, for someone upright. A rule of thumb."""
_LEAST_MARGIN = 2
"""Pixels between a person's box and the frame."""


@cache
def reviewed() -> dict[str, dict[str, Any]]:
    """The tags of each person whom the starter pool's model-labelled review kept, by `CocoPhoto.key`."""
    return json.loads((ASSETS / "labels" / "starter_review.json").read_bytes())


@cache
def _turned_down() -> frozenset[str]:
    """Model-labelled: the candidates whom that review left out."""
    lists = (json.loads((ASSETS / "labels" / f"starter_{name}.json").read_bytes()) for name in ("left_out", "rejected"))
    return frozenset().union(*lists).difference(reviewed())


def candidates(photos: list[CocoPhoto]) -> Iterator[tuple[CocoPhoto, Instance]]:
    """Whole people on their feet, clear of the frame, under a licence that allows derivatives."""
    for photo in photos:
        if photo.licence is not Licence.NO_DERIVS:
            yield from ((photo, person) for person in photo.people if person.is_whole and _is_large(photo, person))


def screen(photo: CocoPhoto, captions: str, has_keypoints: bool) -> tuple[list[Instance], str]:
    """The people who pass the paper's three filters and the starter pool's exclusions, and the reason if none do."""
    if photo.licence is Licence.NO_DERIVS:
        return [], "Its licence is NoDerivs."
    if word := _UNSUITABLE.search(captions):
        return [], f"Its captions mention “{word[0].lower()}”, and children and swimwear are left out."
    people = photo.unobstructed_people()
    if not people:
        return [], "Everybody is small, near the edge, or overlaps something."
    people = [p for p in people if (p.is_whole or not has_keypoints) and _is_large(photo, p)]
    if not people:
        return [], f"Nobody is whole, on their feet and {MIN_HEIGHT} pixels tall."
    people = [person for person in people if photo.key(person) not in _turned_down()]
    return people, "" if people else "The review of the starter pool left these people out."


def _is_large(photo: CocoPhoto, person: Instance) -> bool:
    box = person.box
    return (
        box.height >= MIN_HEIGHT and box.height > _LEAST_ASPECT * box.width and box.margin(photo.size) >= _LEAST_MARGIN
    )
