"""The pool, in Postgres and Django's storage."""

import threading
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import (
    Count,
    Expression,
    F,
    FilteredRelation,
    FloatField,
    Q,
    QuerySet,
    TextField,
    Value,
    Window,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import MD5, Cast, Least
from pgvector.django import CosineDistance, L2Distance

from compositor.core.document import Credit
from compositor.core.geometry import Array
from compositor.core.licences import Licence
from compositor.people.appearance import APPEARANCE
from compositor.people.tags import Tags
from compositor.who.memory import Member, MemoryPool
from compositor.who.pool import Candidate, Query
from webapp.pool import first_pass
from webapp.pool.files import read_cutout
from webapp.pool.models import SHORTENED, Embedding, Segment, Segments

_DISTANCES = {"cosine": CosineDistance, "euclidean": L2Distance}
_TAGS = Cast("tags", TextField())
_FIELDS = ("key", "cutouts", "source", "licence", "author", "width", "height", _TAGS, "silhouette")
_VERSION = RawSQL("pool_segment.xmin::text || pool_segment.ctid::text", (), TextField())
"""Postgres gives a row a new one whenever it is written, by whatever means."""
_READ: LRUCache[tuple[int, str], Candidate] = LRUCache(4096)
"""By id and _VERSION. Reading a shortlist's tags takes twice as long as finding it."""
_READ_LOCK = threading.Lock()
_FEW = 5000
"""A pool with no higher id is searched exactly, which takes about 4 ms for each thousand."""
_SPARE = 45
"""At least this many more than were asked for are ranked exactly."""


class DatabasePool:
    """The approved people of the common pool, and one owner's own."""

    def __init__(self, owner_id: int | None = None) -> None:
        self.owner_id = owner_id

    def search(self, query: Query) -> list[Candidate]:
        """A large pool is shortlisted first, until so many on the list pass the filters that it holds the nearest."""
        is_open = query.descriptor in SHORTENED and query.only is None and not query.mine
        if not (is_open and Segment.objects.filter(id__gt=_FEW).exists()):
            return self.exact(query)
        enough = query.limit + _SPARE
        passing = self.passing(query)
        for nearest, changed in first_pass.shortlists(query, 2 * enough):
            listed = Window(Count("id", filter=Q(silhouette=False) & ~Q(id__in=changed)))
            rows = _nearest(passing.among(nearest + changed), query, listed=listed)
            if rows and rows[0][-1] >= enough:
                break
        return _candidates(rows)

    def exact(self, query: Query) -> list[Candidate]:
        """Compare with every segment. Those without this embedding come last, with the largest distance found."""
        return _candidates(_nearest(self.passing(query), query))

    def in_memory(self, query: Query) -> MemoryPool:
        """A copy of those who pass the query's filters. If over `limit` do, an arbitrary but constant sample."""
        passing = self.passing(query).order_by(MD5("key"))[: query.limit]
        rows = list(passing.values_list("id", "source_side", "photo_sha256", "photo_hash", *_FIELDS))
        members = [
            Member(_candidate(*fields), side, sha256, partial(_itself, hash)) for _, side, sha256, hash, *fields in rows
        ]

        def embeddings(descriptor: str) -> dict[str, Array]:
            stored = Embedding.objects.filter(descriptor=descriptor, segment__in=[row[0] for row in rows])
            return {key: np.array(vector, np.float16) for key, vector in stored.values_list("segment__key", "vector")}

        return MemoryPool(members, embeddings, read_cutout)

    def cutout(self, name: str) -> Array:
        return read_cutout(name)

    def passing(self, query: Query) -> Segments:
        """All who pass the query's filters."""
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
    return segments.alias(own=own).annotate(distance=_DISTANCES[metric]("own__vector", _literal(vector)))


def looking_like(segments: QuerySet[Segment], vector: Any) -> QuerySet[Segment]:
    """The segments, ordered by how near their appearance is to this (384,) vector."""
    return with_distance(segments, APPEARANCE, vector).order_by("distance", "id")


def turn_off_jit(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """A receiver for `connection_created`. Compiling a search would take longer than running it."""
    with connection.cursor() as cursor:
        cursor.execute("SET jit = off")


def _literal(vector: Any) -> Value:
    """A vector as pgvector reads it. Five digits hold a half exactly; pgvector's own 17 take a millisecond to write."""
    halves = np.asarray(vector, np.float16).tolist()
    return Value(f"[{','.join(['%.5g'] * len(halves))}]" % tuple(halves))


def _nearest(segments: QuerySet[Segment], query: Query, **more: Expression) -> list[tuple[Any, ...]]:
    """The distance, id, _VERSION and `more` of each of the nearest."""
    nearest = with_distance(segments, query.descriptor, query.vector, query.metric).annotate(**more)
    ranked = nearest.order_by("silhouette", "distance", "key")
    return list(ranked.values_list("distance", "id", _VERSION, *more)[: query.limit])


def _candidates(rows: list[tuple[Any, ...]]) -> list[Candidate]:
    """For the rows of `_nearest`. Those deleted since are left out."""
    with _READ_LOCK:
        found = {id: _READ.get((id, version)) for _, id, version, *_ in rows}
    if unread := [id for id, candidate in found.items() if candidate is None]:
        for id, version, *fields in Segment.objects.among(unread).values_list("id", _VERSION, *_FIELDS):
            with _READ_LOCK:
                found[id] = _READ[id, version] = _candidate(*fields)
    farthest = max((distance for distance, *_ in rows if distance is not None), default=0)
    return [
        replace(candidate, distance=farthest if distance is None else distance)
        for distance, id, *_ in rows
        if (candidate := found[id])
    ]


def _candidate(*fields: Any) -> Candidate:
    key, cutouts, source, licence, author, width, height, tags, silhouette = fields
    credit = Credit(source=source, licence=Licence(licence), author=author)
    return Candidate(key, cutouts, credit, (width, height), Tags.model_validate_json(tags), silhouette, 0)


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
