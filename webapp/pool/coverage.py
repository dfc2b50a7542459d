"""What the common pool has, and what it lacks."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Case, Count, Value, When

from compositor.core.licences import Use, allowed
from compositor.people.tags import CHOICES
from webapp.pool.models import Segment

ENOUGH = 10
"""With fewer people of a kind, the same ones recur in pictures. By eye."""
_HEIGHTS = {"under 300 px": 0, "300 to 600 px": 300, "600 to 1,200 px": 600, "over 1,200 px": 1200}
_SHOWN = ("pose", "facing", "light", "clothing", "elevation", "activity")


class Share(NamedTuple):
    value: str
    everyone: int
    everyday: int
    commercial: int
    """Of those in everyday clothes."""


def coverage() -> dict[str, list[Share]]:
    """For each tag, for resolution and for licence: how many approved people have each value."""
    band = Case(*(When(height__gte=least, then=Value(name)) for name, least in reversed(_HEIGHTS.items())))
    approved = Segment.objects.common().filter(status=Segment.Status.APPROVED).annotate(band=band)
    groups = approved.values_list(*(f"tags__{name}" for name in _SHOWN), "band", "licence").annotate(Count("id"))
    counts: Counter[tuple[str, str, str]] = Counter()
    for *tags, resolution, licence, count in groups:
        everyday = tags[_SHOWN.index("activity")] == "everyday"
        use = _use_of(licence)
        for name, value in zip((*_SHOWN, "resolution", "licence"), (*tags, resolution, use), strict=True):
            counts[name, value, "everyone"] += count
            if everyday:
                counts[name, value, "everyday"] += count
            if everyday and use == "commercial":
                counts[name, value, "commercial"] += count
    axes = {name: CHOICES[name] for name in _SHOWN}
    axes |= {"resolution": tuple(_HEIGHTS), "licence": ("commercial", "personal or ShareAlike")}
    return {
        name: [Share(value, *(counts[name, value, among] for among in Share._fields[1:])) for value in values]
        for name, values in axes.items()
    }


def _use_of(licence: str) -> str:
    if licence in allowed(Use.COMMERCIAL):
        return "commercial"
    return "personal or ShareAlike" if licence in allowed(Use.PERSONAL) else "never cast"
