"""A pool that is searched exactly, in memory. It finds what the database's exact search finds, in the same order."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from compositor.core.geometry import Array
from compositor.who.pool import Candidate, Query


class Member(NamedTuple):
    candidate: Candidate
    source_side: int
    """The longer side of their photo, in pixels."""


class MemoryPool:
    def __init__(
        self,
        members: list[Member],
        embeddings: Callable[[str], Mapping[str, Array]],
        cutout: Callable[[str], Array],
    ) -> None:
        """`embeddings` gives a descriptor's float16 vectors by segment, and `cutout` the RGBA pixels for a name."""
        self._members = members
        self._embeddings = embeddings
        self._cutout = cutout

    def search(self, query: Query) -> list[Candidate]:
        """Ties go by key. Those who lack the embedding come last, as far off as the farthest who has it."""
        passing = [member.candidate for member in self._members if _passes(member, query)]
        distances = self._distances(query, passing)
        passing.sort(key=lambda one: (one.silhouette, distances.get(one.segment, np.inf), one.segment))
        nearest = passing[: query.limit]
        farthest = max((distances.get(one.segment, 0) for one in nearest), default=0)
        return [replace(one, distance=distances.get(one.segment, farthest)) for one in nearest]

    def cutout(self, name: str) -> Array:
        return self._cutout(name)

    def _distances(self, query: Query, candidates: list[Candidate]) -> dict[str, float]:
        vectors = self._embeddings(query.descriptor)
        keys = [candidate.segment for candidate in candidates if candidate.segment in vectors]
        if not keys:
            return {}
        # The database rounds the query to half precision too.
        wanted = np.array([query.vector], np.float16).astype(float)
        stored = np.array([vectors[key] for key in keys], float)
        return dict(zip(keys, cdist(wanted, stored, query.metric)[0].tolist(), strict=True))


def _passes(member: Member, query: Query) -> bool:
    candidate = member.candidate
    return (
        not query.mine
        and query.segment in (None, candidate.segment)
        and candidate.segment not in query.exclude
        and candidate.credit.licence in query.licences
        and candidate.tags.activity in query.activities
        and candidate.tags.pose in query.poses
        and candidate.tags.facing in query.facings
        and _centred_iou(member, query) >= query.min_iou
    )


def _centred_iou(member: Member, query: Query) -> float:
    size = member.candidate.size
    unit = size[1] if query.frame == "height" else member.source_side
    width, height = (side / unit for side in size)
    wanted_width, wanted_height = map(float, query.shape)
    shared = min(width, wanted_width) * min(height, wanted_height)
    return shared / (width * height + wanted_width * wanted_height - shared)
