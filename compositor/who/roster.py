"""The people that one search found, as columns of numbers, so that all of them are weighed at once."""

import zlib
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np

from compositor.core.geometry import Array
from compositor.who.pool import Candidate, Query


class Roster:
    """Every array here is (N,), in the order of `candidates`."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates = candidates
        self._columns: dict[str, Array] = {}
        self.rows = {one.segment: row for row, one in enumerate(candidates)}
        self.distances = np.nan_to_num([one.distance for one in candidates], nan=1)
        self.silhouettes = np.array([one.silhouette for one in candidates], bool)
        self.widths, self.heights = np.array([one.size for one in candidates], float).reshape(-1, 2).T
        self._licences = np.array([one.credit.licence for one in candidates], str)

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, tag: str) -> Array:
        """Everybody's value of a field of `Tags` that is a word, a number or a flag."""
        return self.kept(tag, lambda: np.array([getattr(one.tags, tag) for one in self.candidates]))

    def kept(self, name: str, compute: Callable[[], Array]) -> Array:
        """The array of this name, which is computed only once."""
        if name not in self._columns:
            self._columns[name] = compute()
        return self._columns[name]

    def lookup(self, tag: str, numbers: dict[Any, float]) -> Array:
        """The number given for each person's value of a tag, or 0."""
        return sum((number * self.has(tag, value) for value, number in numbers.items()), np.zeros(len(self)))

    def has(self, tag: str, value: object) -> Array:
        """Whether each person's tag has this value."""
        return self.kept(f"{tag} {value}", lambda: self[tag] == value)

    def vectors(self, tag: str, length: int) -> Array:
        """(N, length): a field of `Tags` that is a list of numbers. NaN for those who lack it."""
        rows = (getattr(one.tags, tag) or [np.nan] * length for one in self.candidates)
        return self.kept(tag, lambda: np.array(list(rows), np.float32).reshape(-1, length))

    def among(self, segments: Collection[str]) -> Array:
        """Whether each person is one of these."""
        among = np.zeros(len(self), bool)
        among[[self.rows[segment] for segment in segments if segment in self.rows]] = True
        return among

    def licensed(self, query: Query) -> Array:
        """Whether each person has a licence that the query allows."""
        allowed = sorted(query.licences)
        return self.kept(f"licensed {allowed}", lambda: np.isin(self._licences, allowed))

    @cached_property
    def sides(self) -> Array:
        """-1 for those who face left when unflipped, 1 for right, and 0 for the rest."""
        return self.lookup("facing", {"left": -1, "right": 1})

    @cached_property
    def groups(self) -> Array:
        """The name of each person's group of companions, or an empty string."""
        return np.array([one.tags.companions.group if one.tags.companions else "" for one in self.candidates], str)

    @cached_property
    def numbers(self) -> Array:
        """A number for each person that is the same in every search."""
        return np.array([zlib.crc32(one.segment.encode()) for one in self.candidates], np.int64)
