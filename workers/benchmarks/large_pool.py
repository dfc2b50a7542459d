"""A large pool made by perturbing the real one, and retrieval from it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from django.db import connection
from pgvector import HalfVector

from compositor.analysis.scene import Scene
from compositor.core.document import Brief
from compositor.core.geometry import Array, Box
from compositor.core.licences import Use
from compositor.core.photo import read
from compositor.networks.bundle import Networks
from compositor.who.descriptors import DINO
from webapp.accounts.models import Owner
from webapp.pool.database import DatabasePool
from webapp.pool.models import Embedding, Segment
from workers.benchmarks.common import Setup, Stopwatch, Table

SEGMENTS = 500_000
_CHUNK = 20_000


def run(setup: Setup) -> Iterator[Table]:
    """A tenth of the pool is private, half of that to the asker. Queries are spots in real photos."""
    owners = [Owner.objects.create().pk for _ in range(2)]
    index = Embedding._meta.indexes[0]
    with connection.schema_editor(atomic=False) as editor:
        editor.remove_index(Embedding, index)
        fill(SEGMENTS, DINO.name, owners)
        editor.execute("SET maintenance_work_mem = '3GB'")
        editor.add_index(Embedding, index)
    yield from measure(setup, DatabasePool(owners[0]))


def measure(setup: Setup, pool: DatabasePool) -> Iterator[Table]:
    networks = Networks()
    random = np.random.default_rng(0)
    scenes = [Scene.of(read(path), networks) for path in setup.scenes]
    boxes = [Box.standing((random.uniform(0.2, 0.8) * s.size[0], 0.85 * s.size[1]), 70, 180) for s in scenes]
    for use in Use:
        queries = [
            replace(DINO.query(s, box, Brief(people=1, use=use), []), limit=9)
            for s, box in zip(scenes, boxes, strict=True)
        ]
        best = [pool.exact(query) for query in queries]
        stage = Stopwatch()
        recalls = []
        counts = []
        for query, true in zip(queries, best, strict=True):
            with stage("nine nearest"):
                found = pool.search(query)
            recalls.append(len({c.segment for c in found} & {c.segment for c in true}) / len(true))
            counts.append(len(found))
            with stage("120 in everyday clothes, as casting asks"):
                pool.search(replace(query, limit=120, activities=frozenset({"everyday"})))
        figures = {"slowest of nine, ms": max(stage["nine nearest, ms"][1:]), "recall@9": float(np.mean(recalls))}
        yield f"Retrieval among {SEGMENTS:,}, {use} use", stage.medians() | figures | {"fewest found": min(counts)}


def fill(count: int, descriptor: str, owners: list[int] | None = None) -> None:
    """Add `count` segments. Each copies a real one's tags and licence, and perturbs its shape and its embedding."""
    real = dict(Embedding.objects.filter(descriptor=descriptor, segment__owner=None).values_list("segment", "vector"))
    ids = list(real)
    vectors = np.array(list(real.values()), np.float32)
    first = Segment.objects.latest("id").pk + 1
    random = np.random.default_rng(0)
    changed = {
        "id": f"{first} + n",
        "key": "'made-' || n",
        "owner_id": "(%(owners)s::bigint[])[1 + mod(n / 7, 20)]",
        "width": "width * (0.8 + 0.4 * random())",
        "quality": "random()",
    }
    columns = [f'"{field.column}"' for field in Segment._meta.concrete_fields]
    values = ", ".join(changed.get(column.strip('"'), column) for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO pool_segment ({", ".join(columns)}) SELECT {values} FROM generate_series(0, {count - 1}) n
            JOIN pool_segment ON id = (%(ids)s::bigint[])[1 + mod(n, {len(ids)})]""",
            {"ids": ids, "owners": owners or []},
        )
        cursor.execute("SELECT setval(pg_get_serial_sequence('pool_segment', 'id'), %s)", [first + count])
        with cursor.copy("COPY pool_embedding (segment_id, descriptor, vector) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "text", "bytea"])
            for start in range(0, count, _CHUNK):
                numbers = np.arange(start, min(start + _CHUNK, count))
                for number, vector in zip(numbers, _perturbed(vectors, numbers % len(ids), random), strict=True):
                    copy.write_row((first + int(number), descriptor, HalfVector(vector).to_binary()))
        cursor.execute("VACUUM ANALYZE pool_segment, pool_embedding")


def _perturbed(real: Array, parents: Array, random: np.random.Generator) -> Array:
    """Noise with the real vectors' own covariance, at half their spread, and a little in every other direction."""
    spread = real - real.mean(0)
    along = random.standard_normal((len(parents), len(real)), np.float32) @ spread / np.sqrt(len(real))
    return real[parents] + 0.5 * along + 0.15 * spread.std() * random.standard_normal(along.shape, np.float32)
