"""Deals photos to splits, so that no background and no person's source photo is in two.

Backgrounds and source photos are dealt together, since one photo can be both. A photo that was re-saved, resized or
mirrored counts as the same photo.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from compositor.core.geometry import Array
from compositor.core.licences import allowed
from compositor.dataset.recipe import DatasetError, Recipe
from compositor.people.regions import HASH_BITS, MAX_HASH_DISTANCE, mirrored
from compositor.who.memory import Member

_ROWS_AT_ONCE = 512
_PART_OF_A_PERSON = {"none", "bag"}
"""Anything else that a cut-out carries, such as a bicycle or a dog, would be labelled as a person."""
_SIDEWAYS = {"left", "right"}


class Dealt(NamedTuple):
    """A photo's perceptual hash, if it is known, and its split."""

    hash: str | None
    split: str


class Deal(NamedTuple):
    photos: dict[str, Dealt]
    """Every background and source photo, by its SHA-256. One that resembles photos in two splits is left out."""
    people: dict[str, tuple[str, ...]]
    """The keys of those who may be cast in each split, sorted."""


def castable(members: Iterable[Member], recipe: Recipe) -> list[Member]:
    """Those who suit the recipe's use and filters. Grey silhouettes never do, and people who sit only if asked for."""
    licences = allowed(recipe.use)
    wanted = tag_filter(recipe)

    def suits(member: Member) -> bool:
        candidate = member.candidate
        return (
            not candidate.silhouette
            and candidate.credit.licence in licences
            and all(getattr(candidate.tags, name) in values for name, values in wanted.items())
            and ("pose" in wanted or candidate.tags.pose != "sitting")
        )

    return [member for member in members if suits(member)]


def tag_filter(recipe: Recipe) -> dict[str, set[str]]:
    """The values that each tag may have in the pool. A flip turns left into right."""
    wanted = {"carries": _PART_OF_A_PERSON} | {name: set(values) for name, values in recipe.cast.items()}
    if wanted.get("facing", set()) & _SIDEWAYS:
        wanted["facing"] |= _SIDEWAYS
    return wanted


def deal(
    backgrounds: Mapping[str, str],
    members: list[Member],
    shares: Mapping[str, float],
    seed: int,
    earlier: Mapping[str, Dealt] | None = None,
) -> Deal:
    """Deal backgrounds, given as perceptual hashes by SHA-256, and people. Photos dealt `earlier` keep their split.

    Each split gets its share of the backgrounds and of the people, as nearly as whole groups of copies allow. Raises
    `DatasetError` if a split would have backgrounds and nobody to cast.
    """
    earlier = earlier or {}
    people_in = defaultdict(list)
    hashes = {photo: dealt.hash for photo, dealt in earlier.items()} | dict(backgrounds)
    for member in members:
        photo = member.photo_sha256 or member.candidate.segment
        people_in[photo].append(member.candidate.segment)
        hashes[photo] = hashes.get(photo) or member.photo_hash()

    photos = dict(earlier)
    dealt_backgrounds = Counter(earlier[photo].split for photo in backgrounds if photo in earlier)
    dealt_people = Counter(earlier[photo].split for photo in people_in if photo in earlier for _ in people_in[photo])

    def turn(group: list[str]) -> tuple[bool, bool, bytes]:
        """Groups whose split is settled come first, and those that are free to even out the people last."""
        order = hashlib.sha256(f"{seed} {min(group)}".encode()).digest()
        return earlier.keys().isdisjoint(group), backgrounds.keys().isdisjoint(group), order

    for group in sorted(_copies(hashes), key=turn):
        settled = {earlier[photo].split for photo in group if photo in earlier}
        if len(settled) > 1:
            continue
        counts = dealt_people if backgrounds.keys().isdisjoint(group) else dealt_backgrounds
        split = settled.pop() if settled else min(shares, key=lambda name: (counts[name] / shares[name], -shares[name]))
        for photo in set(group) - earlier.keys():
            photos[photo] = Dealt(hashes[photo], split)
            dealt_people[split] += len(people_in.get(photo, ()))
            if photo in backgrounds:
                dealt_backgrounds[split] += 1

    people: dict[str, list[str]] = {split: [] for split in shares}
    for photo in people_in.keys() & photos.keys():
        people[photos[photo].split] += people_in[photo]
    for split in shares:
        if dealt_backgrounds[split] and not people[split]:
            raise DatasetError(
                f"Nobody is left for the split {split}: {len(members)} in the pool suit this use and these filters, "
                "and no two splits may share a person's photo."
            )
    return Deal(photos, {split: tuple(sorted(keys)) for split, keys in people.items()})


def _copies(hashes: Mapping[str, str | None]) -> list[list[str]]:
    """The photos, in groups that are linked by near hashes."""
    groups = DisjointSet(hashes)
    known = {photo: hash for photo, hash in hashes.items() if hash}
    photos = list(known)
    signs = _signs(known.values())
    # Two rows of 1 and -1 have a product of their length, less twice the bits in which they differ.
    least_product = HASH_BITS - 2 * MAX_HASH_DISTANCE
    for others in (signs, _signs(map(mirrored, known.values()))):
        for start in range(0, len(photos), _ROWS_AT_ONCE):
            products = signs[start : start + _ROWS_AT_ONCE] @ others[start:].T
            for first, second in np.argwhere(products >= least_product) + start:
                groups.merge(photos[first], photos[second])
    return [sorted(group) for group in groups.subsets()]


def _signs(hashes: Iterable[str]) -> Array:
    """(N, HASH_BITS) float32 of 1 and -1."""
    bits = np.frombuffer("".join(hashes).encode(), "S1").reshape(-1, HASH_BITS) == b"1"
    return np.where(bits, np.float32(1), np.float32(-1))
