"""Who the user asks for, by tag or by key. Every interface checks these here, so that all give the same errors."""

import re
from collections.abc import Iterable, Mapping
from typing import get_args

from compositor.core.document import MAX_PEOPLE, Cast, TagValues
from compositor.people.tags import CHOICES, Carries, Tags

FILTERS: dict[str, tuple[str, ...]] = CHOICES | {"carries": get_args(Carries)}
"""The tags that a cast can name, with their values."""
KEY = r"[\w.-]{1,80}"
"""The form of a segment's key."""


def checked_cast(wanted: Mapping[str, str | Iterable[str]]) -> Cast:
    """A `Brief.cast`, from each tag's allowed value or values.

    Raises `ValueError`, listing the known ones, for an unknown tag or value.
    """
    cast: Cast = {}
    for key, given in wanted.items():
        if key not in FILTERS:
            raise ValueError(f"There is no tag {key!r}. The tags are {', '.join(FILTERS)}.")
        known = ", ".join(FILTERS[key])
        values = [given] if isinstance(given, str) else list(given)
        if not values:
            raise ValueError(f"Give {key} at least one of {known}.")
        for value in values:
            if value not in FILTERS[key]:
                raise ValueError(f"There is no {key} {value!r}. Choose from {known}.")
        cast[key] = tuple(value for value in FILTERS[key] if value in values)
    return cast


def parsed_cast(terms: Iterable[str]) -> Cast:
    """A `Brief.cast`, from terms such as `pose=walking` or `facing=left,right`. Terms of one tag add up."""
    wanted: dict[str, list[str]] = {}
    for term in terms:
        key, equals, values = term.partition("=")
        if not equals:
            raise ValueError(f"{term!r} is not of the form KEY=VALUE. The tags are {', '.join(FILTERS)}.")
        wanted.setdefault(key.strip(), []).extend(value.strip() for value in values.split(","))
    return checked_cast(wanted)


def checked_cast_list(keys: Iterable[str]) -> tuple[str, ...]:
    """A `Brief.cast_list`, with each key once. Raises `ValueError` for too many, or for text that is no key."""
    unique = tuple(dict.fromkeys(keys))
    if len(unique) > MAX_PEOPLE:
        raise ValueError(f"A cast list holds at most {MAX_PEOPLE} people.")
    for key in unique:
        if not re.fullmatch(KEY, key):
            raise ValueError(f"{key[:100]!r} is not a segment's key, such as coco-532-269-235.")
    return unique


def tag_values(tags: Tags) -> TagValues:
    """A `Person.tags`: the value of each tag that a cast can name."""
    return tuple((key, getattr(tags, key)) for key in FILTERS)
