"""A large pool made by perturbing the real one, and retrieval from it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from django.db import connection
from pgvector import HalfVector

from compositor.analysis.scene import Scene
from compositor.core.document import Brief
from compositor.core.geometry import Array, Box
from compositor.core.licences import Use, allowed
from compositor.core.photo import read
from compositor.networks.bundle import Networks
from compositor.who.descriptors import DINO
from compositor.who.pool import Query
from webapp.accounts.models import Owner
from webapp.pool import first_pass
from webapp.pool.database import DatabasePool
from webapp.pool.models import Embedding, Segment
from workers.benchmarks.common import Setup, Stopwatch, Table

SEGMENTS = 500_000
_CHUNK = 20_000
_SPREADS = {"in tight clusters": 0.5, "with no clusters": 1}
"""How far made embeddings stray, as a share of the real ones' spread. At 1 they stray from the mean of all."""


def run(setup: Setup) -> Iterator[Table]:
    """Queries are spots in real photos."""
    networks = Networks()
    random = np.random.default_rng(0)
    queries = []
    for path in setup.scenes:
        scene = Scene.of(read(path), networks)
        box = Box.standing((random.uniform(0.2, 0.8) * scene.size[0], 0.85 * scene.size[1]), 70, 180)
        queries.append(replace(DINO.query(scene, box, Brief(people=1), []), limit=9))
    yield from measure(queries)


def measure(queries: list[Query]) -> Iterator[Table]:
    """A tenth of the pool is private, half of that to the asker. The queries must differ only in their vectors."""
    owners = [Owner.objects.create().pk for _ in range(2)]
    pool = DatabasePool(owners[0])
    real_ids, real = _real(DINO.name)
    first = _add_segments(SEGMENTS, real_ids, owners)
    ids = np.concatenate([real_ids, first + np.arange(SEGMENTS)])
    wanted = np.array([query.vector for query in queries], np.float16).astype(np.float32)
    for title, spread in _SPREADS.items():
        Embedding.objects.filter(segment__gte=first).delete()
        chunks = chain([real], _add_embeddings(first, SEGMENTS, DINO.name, real, spread))
        cosines = np.vstack([chunk @ wanted.T / np.linalg.norm(chunk, axis=1)[:, None] for chunk in chunks])
        first_pass.forget(DINO.name)
        start = Stopwatch()
        with start("the first search, which reads the pool"):
            pool.search(queries[0])
        yield f"Retrieval among {SEGMENTS:,} {title}", start.medians()
        for use in (Use.PERSONAL, Use.COMMERCIAL):
            asked = [replace(query, licences=allowed(use)) for query in queries]
            keys = dict(pool.passing(asked[0]).values_list("id", "key"))
            rows = np.flatnonzero(np.isin(ids, list(keys)))
            best = ids[rows[np.argpartition(-cosines[rows].T, 9)[:, :9]]].tolist()
            yield f"… for {use} use", _searched(pool, asked, [{keys[id] for id in nine} for nine in best])


def _searched(pool: DatabasePool, queries: list[Query], best: list[set[str]]) -> dict[str, float]:
    """`best` holds the keys of each query's true nine nearest."""
    stage = Stopwatch()
    recalls = []
    for query, true in zip(queries, best, strict=True):
        with stage("nine nearest"):
            found = pool.search(query)
        recalls.append(len({one.segment for one in found} & true) / len(true))
        with stage("400 in everyday clothes, as casting asks"):
            pool.search(replace(query, limit=400, activities=frozenset({"everyday"})))
    return stage.medians() | {
        "slowest of nine, ms": max(stage["nine nearest, ms"]),
        "recall@9": float(np.mean(recalls)),
    }


def fill(count: int, descriptor: str) -> None:
    """Add `count` segments. Each copies a real one's tags and licence, and perturbs its shape and its embedding."""
    ids, real = _real(descriptor)
    for _ in _add_embeddings(_add_segments(count, ids, []), count, descriptor, real, 0.5):
        pass


def _real(descriptor: str) -> tuple[list[int], Array]:
    real = dict(Embedding.objects.filter(descriptor=descriptor, segment__owner=None).values_list("segment", "vector"))
    return list(real), np.array(list(real.values()), np.float32)


def _add_segments(count: int, ids: list[int], owners: list[int]) -> int:
    """Returns the first one's id."""
    first = Segment.objects.latest("id").pk + 1
    changed = {
        "id": f"{first} + n",
        "key": "'made-' || n",
        "owner_id": "(%(owners)s::bigint[])[1 + mod(n / 7, 20)]",
        "width": "width * (0.8 + 0.4 * random())",
        "quality": "random()",
        "changed": "changed - interval '1 day'",
    }
    columns = [f'"{field.column}"' for field in Segment._meta.concrete_fields]
    values = ", ".join(changed.get(column.strip('"'), column) for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO pool_segment ({", ".join(columns)}) SELECT {values} FROM generate_series(0, {count - 1}) n
            JOIN pool_segment ON id = (%(ids)s::bigint[])[1 + mod(n, {len(ids)})]""",
            {"ids": ids, "owners": owners},
        )
        cursor.execute("SELECT setval(pg_get_serial_sequence('pool_segment', 'id'), %s)", [first + count])
    return first


def _add_embeddings(first: int, count: int, descriptor: str, real: Array, spread: float) -> Iterator[Array]:
    """Yields them in chunks, as they are stored.

    Each gets noise with the real vectors' own covariance, and a little in every other direction.
    """
    random = np.random.default_rng(0)
    differences = real - real.mean(0)
    centres = real if spread < 1 else real.mean(0, keepdims=True)
    _, lengths, axes = np.linalg.svd(differences, full_matrices=False)
    along = spread * lengths[:, None] * axes / len(real) ** 0.5
    with connection.cursor() as cursor:
        with cursor.copy("COPY pool_embedding (segment_id, descriptor, vector) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "text", "bytea"])
            for start in range(0, count, _CHUNK):
                numbers = np.arange(start, min(start + _CHUNK, count))
                chunk = centres[numbers % len(centres)]
                chunk += random.standard_normal((len(chunk), len(along)), np.float32) @ along
                chunk += 0.15 * differences.std() * random.standard_normal(chunk.shape, np.float32)
                halves = chunk.astype(np.float16)
                for number, vector in zip(numbers.tolist(), halves, strict=True):
                    copy.write_row((first + number, descriptor, HalfVector(vector).to_binary()))
                yield halves.astype(np.float32)
        cursor.execute("VACUUM ANALYZE pool_segment, pool_embedding")
