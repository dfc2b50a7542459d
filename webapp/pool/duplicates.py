"""Knows a person again: by their key, their place in a photo, or their fingerprint."""

from typing import Any

from django.db.models import Q, QuerySet
from pgvector.django import HammingDistance

from compositor.core.geometry import Array, Box
from compositor.people.appearance import NEAR, fingerprint
from webapp.pool.models import Import, Segment, Tombstone

_SAME_PLACE = 0.6


def objection(
    owner_id: int | None, key: str, sha256: str, box: Box, rgba: Array | None = None, archive: Import | None = None
) -> str | None:
    """Why this person may not be added to this owner's people, or to the common pool. It never tells of another's.

    People from one `archive` were told apart in their own pool, and are not compared again.
    """
    others = Segment.objects.filter(owner=owner_id).exclude(Q(batch=archive) & ~Q(key=key) if archive else Q())
    prints = [] if rgba is None else [fingerprint(rgba), fingerprint(rgba[:, ::-1])]
    if _same(Tombstone.objects.all(), key, sha256, box, prints):
        return "This person was purged, and cannot be added again."
    if known := _same(others, key, sha256, box, prints):
        return f"This person is here already, as {known}."
    return None


def _same(rows: QuerySet[Any], key: str, sha256: str, box: Box, prints: list[str]) -> str | None:
    if rows.filter(key=key).exists():
        return key
    for known, corners in rows.filter(photo_sha256=sha256).exclude(photo_sha256="").values_list("key", "corners"):
        if corners and box.iou(Box(*corners)) > _SAME_PLACE:
            return known
    alike = (rows.alias(bits=HammingDistance("fingerprint", one)).filter(bits__lte=NEAR) for one in prints)
    return next((known for found in alike for known in found.values_list("key", flat=True)[:1]), None)
