"""The pool, in Postgres and Django's storage."""

from collections.abc import Collection
from functools import lru_cache, partial
from typing import Any

import numpy as np
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, F, FilteredRelation, FloatField, Q, QuerySet, TextField, Value
from django.db.models.functions import MD5, Cast, Least
from pgvector import HalfVector
from pgvector.django import CosineDistance, HalfVectorField, L2Distance

from compositor.core.document import Credit
from compositor.core.geometry import Array
from compositor.core.licences import Licence
from compositor.people.appearance import APPEARANCE
from compositor.people.tags import Tags
from compositor.who.memory import Member, MemoryPool
from compositor.who.pool import Candidate, Query
from webapp.pool.files import read_cutout
from webapp.pool.models import INDEXED, Embedding, Segment

_DISTANCES = {"cosine": CosineDistance, "euclidean": L2Distance}
_FIELDS = ("key", "cutouts", "source", "licence", "author", "width", "height", Cast("tags", TextField()), "silhouette")
_tags = lru_cache(4096)(Tags.model_validate_json)
_FEW = 2000
"""A pool with no higher id is searched exactly, which at that size is as quick as the index."""


class DatabasePool:
    """The approved people of the common pool, and one owner's own."""

    def __init__(self, owner_id: int | None = None) -> None:
        self.owner_id = owner_id

    def search(self, query: Query) -> list[Candidate]:
        """Use the index if the descriptor has one, and search exactly if that finds too few."""
        by_index = query.descriptor in INDEXED and query.only is None and not query.mine
        if by_index and Segment.objects.filter(id__gt=_FEW).exists():
            found = self.approximate(query)
            if len(found) == query.limit:
                return found
        return self.exact(query)

    def approximate(self, query: Query) -> list[Candidate]:
        vector = Cast("vector", HalfVectorField(dimensions=INDEXED[query.descriptor]))
        wanted = self._passing(query).filter(silhouette=False).values("id")
        inner, values = wanted.query.sql_with_params()
        nearest = (
            Embedding.objects.filter(descriptor=query.descriptor)
            # OFFSET keeps the planner, which cannot guess how many pass, from filtering the whole pool first.
            .extra(where=[f"EXISTS ({inner} AND pool_segment.id = segment_id OFFSET 0)"], params=values)
            .annotate(distance=CosineDistance(vector, HalfVector(query.vector)))
            .order_by("distance")
        )
        distances = dict(nearest.values_list("segment_id", "distance")[: query.limit])
        rows = Segment.objects.filter(id__in=distances).values_list("id", *_FIELDS)
        return sorted((_candidate(distances[id], *row) for id, *row in rows), key=lambda c: (c.distance, c.segment))

    def exact(self, query: Query) -> list[Candidate]:
        """Compare with every segment. Those without this embedding come last, with the largest distance found."""
        nearest = with_distance(self._passing(query), query.descriptor, query.vector, query.metric)
        rows = list(nearest.order_by("silhouette", "distance", "key").values_list("distance", *_FIELDS)[: query.limit])
        farthest = max((distance for distance, *_ in rows if distance is not None), default=0)
        return [_candidate(farthest if distance is None else distance, *row) for distance, *row in rows]

    def in_memory(self, query: Query) -> MemoryPool:
        """A copy of those who pass the query's filters. If over `limit` do, an arbitrary but constant sample."""
        passing = self._passing(query).order_by(MD5("key"))[: query.limit]
        rows = list(passing.values_list("id", "source_side", "photo_sha256", "photo_hash", *_FIELDS))
        members = [
            Member(_candidate(0, *fields), side, sha256, partial(_itself, hash))
            for _, side, sha256, hash, *fields in rows
        ]

        def embeddings(descriptor: str) -> dict[str, Array]:
            stored = Embedding.objects.filter(descriptor=descriptor, segment__in=[row[0] for row in rows])
            return {key: np.array(vector, np.float16) for key, vector in stored.values_list("segment__key", "vector")}

        return MemoryPool(members, embeddings, read_cutout)

    def cutout(self, name: str) -> Array:
        return read_cutout(name)

    def _passing(self, query: Query) -> QuerySet[Segment]:
        own = Q(owner=self.owner_id) if self.owner_id else Q(id=0)
        found = Segment.objects.filter(own if query.mine else own | Q(owner=None), status=Segment.Status.APPROVED)
        found = found.filter(licence__in=[*query.licences, ""]).exclude(key__in=query.exclude)
        for name, values in query.tag_filter.items():
            found = found.filter(_tagged(name, values))
        if query.only is not None:
            found = found.filter(key__in=query.only)
        return found.alias(iou=_centred_iou(query)).filter(iou__gte=query.min_iou) if query.min_iou else found


def with_distance(segments: QuerySet[Segment], descriptor: str, vector: Any, metric: str = "cosine") -> QuerySet[Any]:
    """Annotate each segment with its `distance` from the vector, which is null if it lacks that embedding."""
    own = FilteredRelation("embeddings", condition=Q(embeddings__descriptor=descriptor))
    return segments.alias(own=own).annotate(distance=_DISTANCES[metric]("own__vector", HalfVector(vector)))


def looking_like(segments: QuerySet[Segment], vector: Any) -> QuerySet[Segment]:
    """The segments, ordered by how near their appearance is to this (384,) vector."""
    return with_distance(segments, APPEARANCE, vector).order_by("distance", "id")


def tune_index(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """A receiver for `connection_created`. The index filters after its scan, so it must be free to scan on."""
    with connection.cursor() as cursor:
        cursor.execute("SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 1000; SET jit = off")


def _candidate(distance: float, *fields: Any) -> Candidate:
    key, cutouts, source, licence, author, width, height, tags, silhouette = fields
    credit = Credit(source=source, licence=Licence(licence), author=author)
    return Candidate(key, cutouts, credit, (width, height), _tags(tags), silhouette, distance)


def _itself(value: str | None) -> str | None:
    return value


def _tagged(name: str, values: Collection[str | bool]) -> Q:
    """Whether a segment's tag has one of the values. A row that was stored without the tag has its default."""
    matches = Q(**{f"tags__{name}__in": list(values)})
    if Tags.model_fields[name].default in list(values):
        return matches | ~Q(tags__has_key=name)
    return matches


def _centred_iou(query: Query) -> Expression:
    unit = Cast(F("height" if query.frame == "height" else "source_side"), FloatField())
    width, height = F("width") / unit, F("height") / unit
    wanted_width, wanted_height = map(float, query.shape)
    shared = Least(width, Value(wanted_width)) * Least(height, Value(wanted_height))
    return shared / (width * height + wanted_width * wanted_height - shared)
