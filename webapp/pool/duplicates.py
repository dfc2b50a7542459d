"""Recognises a person again: by their key, by their place in any copy of their photo, or by their fingerprint."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from pgvector.django import HammingDistance

from compositor.core.geometry import Array, Box, Transform
from compositor.people.appearance import NEAR, fingerprint
from compositor.people.regions import MAX_HASH_DISTANCE, Region, View, hamming_distance, mirrored, perceptual_hash
from webapp.pool.models import Import, Segment, Tombstone

# All by eye. It is worse to let a purged person back than to leave out their neighbour, so their test is wider.
_SAME_PLACE_IOU = 0.6
_PURGED_PLACE_IOU = 0.4
_MOSTLY_INSIDE = 0.8

PURGED = "This person was purged, and cannot be added again."
ALREADY_HERE = "This person is here already, as {}."


class Newcomer(NamedTuple):
    """What is known so far of someone who is being added."""

    key: str
    photo_sha256: str
    box: Box
    photo: View | None = None
    cutout: Array | None = None
    """(h, w, 4) uint8."""


def objection(new: Newcomer, owner_id: int | None, archive: Import | None = None) -> str | None:
    """Why someone may not join this owner's people, or the common pool. It never tells of another owner's people."""
    if is_purged(new):
        return PURGED
    if known := duplicate_of(new, owner_id, archive):
        return ALREADY_HERE.format(known)
    return None


def is_purged(new: Newcomer) -> bool:
    stones = Tombstone.objects.all()
    if stones.filter(key=new.key).exists():
        return True
    for stone, box in _places(stones, new.photo_sha256, new.photo, same_colour=False):
        # A tombstone without a region may hold only a corrected box, which can be a small part of the person.
        inside = stone.region is None and box.overlap(new.box) > _MOSTLY_INSIDE * box.area
        if inside or box.iou(new.box) > _PURGED_PLACE_IOU:
            return True
    return _with_same_cutout(stones, new.cutout) is not None


def duplicate_of(new: Newcomer, owner_id: int | None, archive: Import | None = None) -> str | None:
    """The key that this owner, or the common pool, has this person under.

    People from one `archive` were told apart in their own pool, and are not compared with each other again.
    """
    others = Segment.objects.filter(owner=owner_id)
    if others.filter(key=new.key).exists():
        return new.key
    if archive:
        others = others.exclude(batch=archive)
    for segment, box in _places(others, new.photo_sha256, new.photo, same_colour=True):
        if box.iou(new.box) > _SAME_PLACE_IOU:
            return segment.key
    return _with_same_cutout(others, new.cutout)


def shows_purged_person(sha256: str, photo: View) -> bool:
    stones = Tombstone.objects.all()
    return stones.filter(photo_sha256=sha256).exists() or any(_places(stones, sha256, photo, same_colour=False))


def from_similar_photo(rows: QuerySet[Any], photo_hash: str) -> QuerySet[Any]:
    """The segments or tombstones whose photo has about this perceptual hash, mirrored or not."""
    rows = rows.alias(
        straight=HammingDistance("photo_hash", photo_hash), mirrored=HammingDistance("photo_hash", mirrored(photo_hash))
    )
    return rows.filter(Q(straight__lte=MAX_HASH_DISTANCE) | Q(mirrored__lte=MAX_HASH_DISTANCE))


def _places(rows: QuerySet[Any], sha256: str, photo: View | None, same_colour: bool) -> Iterator[tuple[Any, Box]]:
    """The segments or tombstones that a photo shows, each with any box that it has had, in that photo's pixels."""
    if sha256:
        for row in rows.filter(photo_sha256=sha256):
            yield from ((row, box) for box in row.boxes)
    if photo is not None:
        to_pixels = Transform.between((1, 1), photo.photo_size)
        for row in from_similar_photo(rows, perceptual_hash(photo.pixels)).filter(region__isnull=False):
            if box := Region(**row.region).find(photo.pixels, same_colour):
                yield row, to_pixels.box(box)


def _with_same_cutout(rows: QuerySet[Any], rgba: Array | None) -> str | None:
    """The key of a segment or tombstone that has had about this cut-out, mirrored or not."""
    if rgba is None:
        return None
    corrected = list(rows.exclude(earlier_cuts=[]).values_list("key", "earlier_cuts"))
    for bits in (fingerprint(rgba), fingerprint(rgba[:, ::-1])):
        alike = rows.alias(distance=HammingDistance("fingerprint", bits)).filter(distance__lte=NEAR)
        if keys := list(alike.values_list("key", flat=True)[:1]):
            return keys[0]
        for key, cuts in corrected:
            if any(cut["fingerprint"] and hamming_distance(cut["fingerprint"], bits) <= NEAR for cut in cuts):
                return key
    return None
