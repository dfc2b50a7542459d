"""A pool that is searched exactly, in memory. It finds what the database's exact search finds, in the same order."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Array
from compositor.who.pool import Candidate, Query


class Member(NamedTuple):
    candidate: Candidate
    source_side: int
    """The longer side of their photo, in pixels."""
    photo_sha256: str = ""
    """Of the file that they were cut from, if it is known."""
    photo_hash: Callable[[], str | None] = lambda: None
    """Gives that photo's perceptual hash, if it is known. It may have to read the photo."""


class MemoryPool:
    """Holds one row for each member, in the order of their keys. Each filter is a boolean array over those rows."""

    def __init__(
        self,
        members: list[Member],
        embeddings: Callable[[str], Mapping[str, Array]],
        cutout: Callable[[str], Array],
    ) -> None:
        """`embeddings` gives a descriptor's float16 vectors by segment, and `cutout` the RGBA pixels for a name."""
        members = sorted(members, key=lambda member: member.candidate.segment)
        self.members = members
        self._candidates = [member.candidate for member in members]
        self._rows = {candidate.segment: row for row, candidate in enumerate(self._candidates)}
        self._sizes = np.array([candidate.size for candidate in self._candidates], float).reshape(-1, 2)
        self._source_sides = np.array([member.source_side for member in members], float)
        self._silhouettes = np.array([candidate.silhouette for candidate in self._candidates], bool)
        self._embeddings = embeddings
        self._cutout = cutout
        self._matrix = cache(self._stack)
        self._licensed = cache(self._with_licence)
        self._tagged = cache(self._with_tag)

    def search(self, query: Query) -> list[Candidate]:
        """Ties go by key. Those who lack the embedding come last, as far off as the farthest who has it."""
        rows = np.flatnonzero(self._passing(query))
        distances = self._distances(query, rows)
        nearest = np.lexsort((distances, self._silhouettes[rows]))[: query.limit]
        distances = distances[nearest]
        known = ~np.isnan(distances)
        distances[~known] = distances[known].max(initial=0)
        return [
            replace(self._candidates[row], distance=distance)
            for row, distance in zip(rows[nearest].tolist(), distances.tolist(), strict=True)
        ]

    def cutout(self, name: str) -> Array:
        return self._cutout(name)

    def _passing(self, query: Query) -> Array:
        if query.mine:
            return self._among(())
        passing = self._licensed(query.licences) & ~self._among(query.exclude)
        if query.only is not None:
            passing &= self._among(query.only)
        for name, values in query.tag_filter.items():
            passing &= self._tagged(name, frozenset(values))
        return passing & (self._centred_ious(query) >= query.min_iou)

    def _among(self, keys: Collection[str]) -> Array:
        among = np.zeros(len(self._candidates), bool)
        among[[self._rows[key] for key in keys if key in self._rows]] = True
        return among

    def _with_licence(self, licences: frozenset[str]) -> Array:
        return np.array([candidate.credit.licence in licences for candidate in self._candidates], bool)

    def _with_tag(self, name: str, values: frozenset[str | bool]) -> Array:
        return np.array([getattr(candidate.tags, name) in values for candidate in self._candidates], bool)

    def _centred_ious(self, query: Query) -> Array:
        unit = self._sizes[:, 1] if query.frame == "height" else self._source_sides
        width, height = self._sizes.T / unit
        wanted_width, wanted_height = map(float, query.shape)
        shared = np.minimum(width, wanted_width) * np.minimum(height, wanted_height)
        return shared / (width * height + wanted_width * wanted_height - shared)

    def _distances(self, query: Query, rows: Array) -> Array:
        """The distance of each of these rows from the query's vector; NaN for those who lack the embedding."""
        # The database rounds the query to half precision too.
        wanted = np.asarray(query.vector, np.float16).astype(float)
        vectors, squares = self._matrix(query.descriptor, len(wanted))
        # Multiplying every row is quicker than copying out most of them.
        products = (
            np.vecdot(vectors, wanted)[rows] if len(rows) > len(vectors) / 4 else np.vecdot(vectors[rows], wanted)
        )
        if query.metric == "cosine":
            return 1 - products / np.sqrt(squares[rows] * (wanted @ wanted))
        return np.sqrt(np.maximum(squares[rows] - 2 * products + wanted @ wanted, 0))

    def _stack(self, descriptor: str, length: int) -> tuple[Array, Array]:
        """The (N, length) vectors, with NaN for those who have none, and their (N,) squared norms."""
        vectors = np.full((len(self._candidates), length), np.nan)
        for key, vector in self._embeddings(descriptor).items():
            if key in self._rows:
                vectors[self._rows[key]] = vector
        return vectors, np.vecdot(vectors, vectors)
