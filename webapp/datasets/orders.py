"""One step of a data set, which any process that reaches the database can do: analyse a photo, or draw variants."""

import io
import threading
from typing import TYPE_CHECKING

import numpy as np
from cachetools import TTLCache, cached
from pydantic import ConfigDict

from compositor.analysis.scene import Scene
from compositor.core.frozen import Frozen
from compositor.core.licences import allowed
from compositor.core.photo import decode
from compositor.dataset.analyses import completed
from compositor.dataset.background import Background
from compositor.dataset.labels import Given
from compositor.dataset.recipe import Recipe
from compositor.dataset.splits import tag_filter
from compositor.dataset.variants import Record, variant
from compositor.export.flat import encode
from compositor.who.descriptors import DINO
from compositor.who.memory import MemoryPool
from compositor.who.pool import Query
from webapp.pool.database import DatabasePool
from webapp.pool.models import Tombstone

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

MAX_CAST = 10_000
"""A data set draws on at most this many of the pool, which each process holds in memory."""


class Order(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    recipe: Recipe
    photo: bytes
    photo_sha256: str
    analysis: bytes
    given: Given = Given()
    owner_id: int | None = None
    people: tuple[str, ...] = ()
    """The keys of those who may be cast."""
    numbers: tuple[int, ...] = ()
    """The variants to draw. With none, the analysis is to be completed."""


class Delivery(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    analysis: bytes = b""
    pictures: list[tuple[bytes, Record]] = []
    """A JPEG and its record for each number."""


def fulfil(order: Order, networks: "Networks | None" = None) -> Delivery:
    if not order.numbers:
        return Delivery(analysis=completed(order.analysis, order.photo, order.recipe, networks))
    scene = Scene.load(io.BytesIO(order.analysis), networks)
    background = Background(decode(io.BytesIO(order.photo)), scene, order.given, order.recipe)
    pool = _pool_of(order.people, order.owner_id, Tombstone.objects.count())
    variants = (variant(background, pool, order.people, order.photo_sha256, number) for number in order.numbers)
    return Delivery(pictures=[(encode(one.picture, one.document, "jpg"), one.record) for one in variants])


def pool_for(
    recipe: Recipe, owner_id: int | None, mine: bool = False, keys: tuple[str, ...] | None = None
) -> MemoryPool:
    """Those who pass the recipe's filters, read from the database at once."""
    query = Query(
        descriptor=DINO.name,
        vector=np.zeros(DINO.length),
        metric=DINO.metric,
        shape=(1, 1),
        frame=DINO.frame,
        licences=allowed(recipe.use),
        limit=MAX_CAST,
        min_iou=0,
        mine=mine,
        tags=tag_filter(recipe) if keys is None else {},
        segments=None if keys is None else frozenset(keys),
    )
    return DatabasePool(owner_id).in_memory(query)


@cached(TTLCache(4, 600), lock=threading.Lock())
def _pool_of(keys: tuple[str, ...], owner_id: int | None, _purges: int) -> MemoryPool:
    """It is read again after any purge."""
    return pool_for(Recipe(), owner_id, keys=keys)
