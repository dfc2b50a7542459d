"""The pool, in Postgres and Django's storage."""

import hashlib
import io
from functools import lru_cache

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Expression, F, FloatField, Q, Value
from django.db.models.functions import Cast, Least
from pgvector import HalfVector
from pgvector.django import CosineDistance, L2Distance
from PIL import Image

from compositor.document import Credit
from compositor.geometry import Array
from compositor.licences import Licence
from compositor.who.pool import Candidate, Query
from compositor.who.tags import Tags
from webapp.pool.models import Embedding

_DISTANCES = {"cosine": CosineDistance, "euclidean": L2Distance}


class DatabasePool:
    def search(self, query: Query) -> list[Candidate]:
        """One SQL query: filter by licence and box IoU, and order by distance."""
        nearest = (
            Embedding.objects.filter(descriptor=query.descriptor, segment__active=True)
            .filter(segment__licence__in=query.licences, segment__tags__activity__in=query.activities)
            .filter(segment__tags__pose__in=query.poses, segment__tags__facing__in=query.facings)
            .filter(Q() if query.segment is None else Q(segment__key=query.segment))
            .exclude(segment__key__in=query.exclude)
            .alias(iou=_centred_iou(query))
            .filter(iou__gte=query.min_iou)
            .annotate(distance=_DISTANCES[query.metric]("vector", HalfVector(query.vector)))
            .select_related("segment")
            .defer("vector")
            .order_by("segment__silhouette", "distance", "segment__key")
        )
        return [
            Candidate(
                segment=row.segment.key,
                cutouts=row.segment.cutouts,
                credit=Credit(source=row.segment.source, licence=Licence(row.segment.licence)),
                size=(row.segment.width, row.segment.height),
                tags=Tags(**row.segment.tags),
                silhouette=row.segment.silhouette,
                distance=row.distance,
            )
            for row in nearest[: query.limit]
        ]

    def cutout(self, name: str) -> Array:
        return _read_cutout(name)


def store_cutout(key: str, rgba: Array) -> str:
    """Store a cut-out under a name that its content decides, and return that name."""
    content = io.BytesIO()
    Image.fromarray(rgba).save(content, "PNG")
    name = f"segments/{key}/{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.png"
    whole = default_storage.exists(name) and default_storage.size(name) == content.tell()
    return name if whole else default_storage.save(name, ContentFile(content.getvalue()))


@lru_cache(maxsize=256)
def _read_cutout(name: str) -> Array:
    with default_storage.open(name) as file:
        return np.asarray(Image.open(file))


def _centred_iou(query: Query) -> Expression:
    unit = Cast(F("segment__height" if query.frame == "height" else "segment__source_side"), FloatField())
    width, height = F("segment__width") / unit, F("segment__height") / unit
    wanted_width, wanted_height = map(float, query.shape)
    shared = Least(width, Value(wanted_width)) * Least(height, Value(wanted_height))
    return shared / (width * height + wanted_width * wanted_height - shared)
