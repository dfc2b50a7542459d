from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import Manifest
from compositor.who.pool import Query
from tests.drawings import dressed
from webapp.accounts.models import Owner
from webapp.pool.database import DatabasePool
from webapp.pool.models import Embedding, Segment
from webapp.pool.tasks.embedding import queue_outdated


def reference(query):
    manifest = Manifest(settings.STARTER_DIR)
    vectors, wanted = manifest.embeddings(query.descriptor), query.vector.astype(np.float16).astype(float)
    found = []
    for entry in manifest.entries:
        unit = entry.box.height if query.frame == "height" else max(entry.photo_size)
        own = Box(0, 0, 0, 0).padded(entry.box.width / unit / 2, entry.box.height / unit / 2)
        iou = own.iou(Box(0, 0, 0, 0).padded(query.shape[0] / 2, query.shape[1] / 2))
        if iou >= query.min_iou and entry.licence in query.licences and entry.key not in query.exclude:
            vector = vectors[entry.key].astype(float)
            cosine = 1 - vector @ wanted / np.linalg.norm(vector) / np.linalg.norm(wanted)
            found.append((cosine if query.metric == "cosine" else np.linalg.norm(vector - wanted), entry.key))
    return sorted(found)[: query.limit]


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=lambda descriptor: descriptor.name)
def test_one_sql_query_returns_what_numpy_does(descriptor, django_assert_num_queries):
    random, counts = np.random.default_rng(0), set()
    size = len(Manifest(settings.STARTER_DIR).embeddings(descriptor.name)["figure-0"])
    for _ in range(25):
        query = Query(
            descriptor=descriptor.name,
            vector=random.normal(size=size),
            metric=descriptor.metric,
            shape=(random.uniform(0.05, 0.5), 1 if descriptor.frame == "height" else random.uniform(0.2, 0.9)),
            frame=descriptor.frame,
            licences=frozenset(Licence) - {random.choice(list(Licence))},
            exclude=frozenset({"figure-1", "figure-2"}),
            limit=9,
        )
        with django_assert_num_queries(1):
            found = DatabasePool().exact(query)
        expected = reference(query)
        assert [c.segment for c in found] == [key for _, key in expected]
        assert [c.distance for c in found] == pytest.approx([distance for distance, _ in expected], rel=1e-3)
        counts.add(len(found))
    assert min(counts) < 9 == max(counts)


def test_only_an_approved_segment_is_found():
    Segment.objects.exclude(key="figure-3").update(status="pending")
    query = Query(DESCRIPTORS[0].name, np.ones(768), "cosine", (0.4, 1), "height", frozenset(Licence), 9, min_iou=0)
    assert [candidate.segment for candidate in DatabasePool().search(query)] == ["figure-3"]


@pytest.mark.parametrize("licences", [frozenset(Licence), frozenset({Licence.BY})])
def test_the_index_is_used_obeys_the_filters_and_is_never_short(licences, monkeypatch):
    monkeypatch.setattr("webapp.pool.database._FEW", 0)
    Segment.objects.filter(key__in=["figure-1", "figure-6"]).update(owner=Owner.objects.create())
    query = Query(DESCRIPTORS[0].name, np.ones(768), "cosine", (0.4, 1), "height", licences, 9)
    with connection.cursor() as cursor, CaptureQueriesContext(connection) as queries:
        cursor.execute("SET LOCAL enable_sort = off")
        found = DatabasePool().search(query)
        cursor.execute("EXPLAIN " + next(q["sql"] for q in queries if "EXISTS" in q["sql"]))
        assert "near_dinov2_small_1" in str(cursor.fetchall())
    assert [c.segment for c in found] == [c.segment for c in DatabasePool().exact(query)]
    assert len(found) == (9 if len(licences) > 1 else 4)


def test_a_new_model_is_embedded_in_the_background_while_everybody_can_be_cast(monkeypatch, work, send):
    Segment.objects.filter(id__gt=Segment.objects.order_by("id")[1].pk).delete()
    send({"mine.png": dressed(1)})
    newer = replace(DESCRIPTORS[2], name="gist-2")
    monkeypatch.setattr("compositor.who.descriptors.DESCRIPTORS", (*DESCRIPTORS[:2], newer))
    query = Query("gist-2", np.ones(512), "euclidean", (0.4, 1), "height", frozenset(Licence), 9, min_iou=0)
    assert (queue_outdated(), len(DatabasePool().search(query))) == (3, 2)
    work()
    assert Embedding.objects.filter(descriptor="gist-2").count() == 3
    assert (queue_outdated(), Embedding.objects.filter(descriptor="gist-1").count()) == (0, 0)
