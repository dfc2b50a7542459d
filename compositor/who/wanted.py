"""Who the user asks for, by tag. Every interface checks its filters here, so that all give the same errors."""

from collections.abc import Iterable, Mapping

from compositor.core.document import Cast, TagValues
from compositor.people.tags import CHOICES, Tags


def checked_cast(wanted: Mapping[str, str | Iterable[str]]) -> Cast:
    """A `Brief.cast`, from each tag's allowed value or values.

    Raises `ValueError`, listing the known ones, for an unknown tag or value.
    """
    cast: Cast = {}
    for key, given in wanted.items():
        if key not in CHOICES:
            raise ValueError(f"There is no tag {key!r}. The tags are {', '.join(CHOICES)}.")
        known = ", ".join(CHOICES[key])
        values = [given] if isinstance(given, str) else list(given)
        if not values:
            raise ValueError(f"Give {key} at least one of {known}.")
        for value in values:
            if value not in CHOICES[key]:
                raise ValueError(f"There is no {key} {value!r}. Choose from {known}.")
        cast[key] = tuple(value for value in CHOICES[key] if value in values)
    return cast


def parsed_cast(terms: Iterable[str]) -> Cast:
    """A `Brief.cast`, from terms such as `pose=walking` or `facing=left,right`. Terms of one tag add up."""
    wanted: dict[str, list[str]] = {}
    for term in terms:
        key, equals, values = term.partition("=")
        if not equals:
            raise ValueError(f"{term!r} is not of the form KEY=VALUE. The tags are {', '.join(CHOICES)}.")
        wanted.setdefault(key.strip(), []).extend(value.strip() for value in values.split(","))
    return checked_cast(wanted)


def tag_values(tags: Tags) -> TagValues:
    """A `Person.tags`: the value of each tag that a cast can name."""
    return tuple((key, getattr(tags, key)) for key in CHOICES)
