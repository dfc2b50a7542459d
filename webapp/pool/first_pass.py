"""Shortlists a large pool in memory, for Postgres to filter and rank exactly.

It compares a query with every segment, by the first principal components of their embeddings. Unlike a graph or a set
of clusters, that is as right for a query that resembles nobody, and under any filter. It decides nothing: whoever it
lists must still pass the database's filters, and whoever changed since it was read is always listed.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from django.db import connection
from django.db.models import BinaryField, FilteredRelation, Func, Max, Q, QuerySet
from django.db.models.fields.json import KT

from compositor.core.files import whole_file
from compositor.core.geometry import Array
from compositor.who.pool import Query
from webapp.pool.models import SHORTENED, Embedding, Segment

_COARSE = 32
"""Everybody is compared by this many components."""
_FINE = 160
_FINE_STEP = np.float32(1 / 256)
"""Those further components are small, and are kept as 8-bit multiples of this."""
_RECOMPARED = 6000
"""About the nearest this many, and more for a long shortlist, are compared by _FINE components more."""
_POLLED = 20_000
"""How near those are is estimated from about this many."""
_FORMAT = 2
"""Raise this when `_Index` changes, so that saved ones are made again."""
_SAMPLE = 5000
"""The components are fitted to this many embeddings, and again whenever the pool has doubled."""
_MOST_CHANGED = 200
"""With more changed segments than this, they are read in."""
_IN_FLIGHT = 10
"""Seconds that may pass between a segment's being saved and its showing to other connections."""
_PAGE = 20_000
_TAGS = ("activity", "pose")
"""Those by which casting always filters."""
_LOCK = threading.Lock()


class Shortlist(NamedTuple):
    """Segments' ids."""

    nearest: list[int]
    changed: list[int]
    """Those who may be anywhere, since they changed after they were read."""


class _Rows(NamedTuple):
    """Each array has a row for each segment."""

    ids: Array
    coarse: Array
    """(N, _COARSE) float32; NaN for those who lack the embedding."""
    fine: Array
    """(N, _FINE) int8."""
    aspects: Array
    kinds: Array
    """Indices into `_Index.kinds`."""


class _Index(NamedTuple):
    rows: _Rows
    kinds: list[tuple[str, ...]]
    """Each combination of a licence and _TAGS that occurs."""
    axes: Array
    """(length, _COARSE + _FINE) float32, the most telling first."""
    fitted_at: int
    """How many embeddings there were when the axes were fitted."""
    read_at: float
    last_embedding: int

    def changed(self, descriptor: str) -> list[int]:
        """The ids of segments that were added, edited or embedded since."""
        edited = Segment.objects.filter(changed__gte=datetime.fromtimestamp(self.read_at - _IN_FLIGHT, UTC))
        embedded = Embedding.objects.filter(id__gt=self.last_embedding, descriptor=descriptor)
        return list(edited.values_list("id", flat=True).union(embedded.values_list("segment_id")))


_held: dict[str, tuple[Path, _Index]] = {}
"""By descriptor, with the file that keeps it for other processes."""


def shortlists(query: Query, size: int) -> Iterator[Shortlist]:
    """The `size` nearest segments; then four times as many, and so on until all who may pass."""
    index, changed = _current(query.descriptor)
    ids, coarse, fine = index.rows[:3]
    opposite = -query.vector.astype(np.float32) @ index.axes
    passing = _may_pass(index, query)
    distances = coarse @ opposite[:_COARSE]
    while size < np.count_nonzero(passing):
        near = np.flatnonzero(passing & (distances <= _reach(distances, passing, _RECOMPARED + 8 * size)))
        closer = distances[near] + fine.take(near, 0).astype(np.float32) @ (_FINE_STEP * opposite[_COARSE:])
        yield Shortlist(ids[near[_least(closer, size)]].tolist(), changed)
        size *= 4
    yield Shortlist(ids[passing].tolist(), changed)


def forget(descriptor: str) -> None:
    """Have the next search read the whole pool."""
    _held.pop(descriptor, None)
    _path(descriptor).unlink(missing_ok=True)


def _reach(distances: Array, passing: Array, count: int) -> float:
    """The distance within which about `count` of those passing lie. Finding it exactly would take a third longer."""
    stride = np.count_nonzero(passing) // _POLLED + 1
    polled = distances[::stride][passing[::stride]]
    polled = polled[~np.isnan(polled)]
    rank = count // stride
    return float(np.partition(polled, rank)[rank]) if rank < len(polled) else np.inf


def _least(values: Array, count: int) -> Array:
    """The indices of the least values, in no order."""
    return np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))


def _may_pass(index: _Index, query: Query) -> Array:
    """(N,) bool, by the filters that can rule out whole neighbourhoods."""
    wanted = [{*query.licences, ""}, *map(query.tag_filter.get, _TAGS)]
    suits = [
        all(values is None or own in values for own, values in zip(kind, wanted, strict=True)) for kind in index.kinds
    ]
    passing = np.array(suits, bool).take(index.rows.kinds)
    if query.min_iou and query.frame == "height":
        # An IoU is at most the ratio of the two areas.
        area = query.shape[0] * query.shape[1]
        least = 0.999 * query.min_iou
        passing &= (index.rows.aspects >= area * least) & (index.rows.aspects <= area / least)
    return passing


def _current(descriptor: str) -> tuple[_Index, list[int]]:
    """This process's index, and the segments that changed since it was read."""
    with _LOCK:
        path = _path(descriptor)
        held_path, index = _held.get(descriptor, (None, None))
        if held_path != path:
            index = _load(path)
        changed = index.changed(descriptor) if index else []
        if index is None or len(changed) > _MOST_CHANGED:
            index = _updated(index, descriptor, changed)
            changed = []
            _save(index, path)
        _held[descriptor] = path, index
        return index, changed


def _updated(old: _Index | None, descriptor: str, changed: list[int]) -> _Index:
    """`old`, with the changed segments read again; or, if it is missing or outgrown, all of them."""
    read_at = time.time()
    last_embedding = Embedding.objects.aggregate(last=Max("id", default=0))["last"]
    count = Embedding.objects.filter(descriptor=descriptor).count()
    if old and count <= 2 * old.fitted_at:
        is_kept = ~np.isin(old.rows.ids, changed)
        parts = [_Rows(*(column[is_kept] for column in old.rows))]
        axes, fitted_at, kinds = old.axes, old.fitted_at, old.kinds
    else:
        changed = list(Segment.objects.order_by("id").values_list("id", flat=True))
        parts = []
        axes, fitted_at, kinds = _axes(descriptor), count, []
    numbers = {kind: number for number, kind in enumerate(kinds)}
    for start in range(0, len(changed) + 1, _PAGE):
        parts.append(_read(Segment.objects.among(changed[start : start + _PAGE]), descriptor, axes, numbers))
    rows = _Rows(*map(np.concatenate, zip(*parts, strict=True)))
    # Stored by columns, the product with a query takes a third less time.
    rows = rows._replace(coarse=np.asfortranarray(rows.coarse))
    return _Index(rows, list(numbers), axes, fitted_at, read_at, last_embedding)


def _read(segments: QuerySet[Segment], descriptor: str, axes: Array, numbers: dict[tuple[str, ...], int]) -> _Rows:
    """`numbers` gives each kind its index, and gains the new ones."""
    own = FilteredRelation("embeddings", condition=Q(embeddings__descriptor=descriptor))
    tags = (KT(f"tags__{name}") for name in _TAGS)
    found = list(segments.alias(own=own).values_list("id", _packed("own__vector"), "width", "height", "licence", *tags))
    vectors = np.full((len(found), _COARSE + _FINE), np.nan, np.float32)
    embedded = [number for number, row in enumerate(found) if row[1]]
    vectors[embedded] = _unit_vectors([found[number][1] for number in embedded], len(axes)) @ axes
    return _Rows(
        np.array([row[0] for row in found], np.int64),
        vectors[:, :_COARSE].copy(),
        np.nan_to_num(vectors[:, _COARSE:] / _FINE_STEP).round().clip(-127, 127).astype(np.int8),
        np.array([row[2] / row[3] for row in found], np.float32),
        np.array([numbers.setdefault(row[4:], len(numbers)) for row in found], np.intp),
    )


def _axes(descriptor: str) -> Array:
    """The mean is not taken out, since cosines depend on it."""
    embeddings = Embedding.objects.filter(descriptor=descriptor)
    everyone = list(embeddings.order_by("id").values_list("id", flat=True))
    ids = np.random.default_rng(0).permutation(everyone)[:_SAMPLE]
    packed = embeddings.filter(id__in=ids.tolist()).values_list(_packed("vector"), flat=True)
    sample = _unit_vectors(list(packed), SHORTENED[descriptor])
    return np.linalg.eigh(sample.T @ sample).eigenvectors[:, ::-1][:, : _COARSE + _FINE].copy()


def _packed(field: str) -> Any:
    """A vector in pgvector's binary form, which is many times quicker to read than its text."""
    return Func(field, function="halfvec_send", output_field=BinaryField())


def _unit_vectors(packed: list[bytes], length: int) -> Array:
    """(N, length) float32. Each is packed as four bytes of header, and then big-endian halves."""
    vectors = np.frombuffer(b"".join(packed), ">f2").reshape(-1, 2 + length)[:, 2:].astype(np.float32)
    return vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-9)[:, None]


def _path(descriptor: str) -> Path:
    """Named after the table's own file, so that a restored or another database is read afresh."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_relation_filepath('pool_segment')")
        table = "-".join(Path(cursor.fetchone()[0]).parts[-2:])
    return settings.PASSERBY_HOME / "cache" / "first-pass" / descriptor / f"{table}-{_FORMAT}.npz"


def _load(path: Path) -> _Index | None:
    try:
        with np.load(path) as stored:
            rows = _Rows(*(stored[f"rows.{name}"] for name in _Rows._fields))
            numbers = (stored[name].item() for name in ("fitted_at", "read_at", "last_embedding"))
            return _Index(rows, list(map(tuple, stored["kinds"].tolist())), stored["axes"], *numbers)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


def _save(index: _Index, path: Path) -> None:
    """The file only spares other processes the reading, so a full disk stops no search."""
    arrays = index._asdict()
    arrays |= {f"rows.{name}": column for name, column in arrays.pop("rows")._asdict().items()}
    with suppress(OSError):
        for other in path.parent.glob("*.npz"):
            if other != path:
                other.unlink()
        with whole_file(path) as file:
            np.savez(file, **arrays)
