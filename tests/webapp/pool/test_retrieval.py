from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from compositor.core.geometry import Box
from compositor.core.licences import Licence
from compositor.who.descriptors import DESCRIPTORS, DINO
from compositor.who.manifest import Manifest
from compositor.who.pool import Query
from tests.drawings import dressed
from webapp.accounts.models import Owner
from webapp.pool import first_pass
from webapp.pool.curation import change_by_import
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
        found = DatabasePool().exact(query)
        with django_assert_num_queries(1):
            assert DatabasePool().exact(query) == found
        expected = reference(query)
        assert [c.segment for c in found] == [key for _, key in expected]
        assert [c.distance for c in found] == pytest.approx([distance for distance, _ in expected], rel=1e-3)
        counts.add(len(found))
    assert min(counts) < 9 == max(counts)


def test_only_an_approved_segment_is_found():
    Segment.objects.exclude(key="figure-3").update(status="pending")
    query = Query(DESCRIPTORS[0].name, np.ones(768), "cosine", (0.4, 1), "height", frozenset(Licence), 9, min_iou=0)
    assert [candidate.segment for candidate in DatabasePool().search(query)] == ["figure-3"]


def test_a_search_sees_every_change_to_somebody_whom_it_found_before():
    query = Query(DINO.name, np.ones(768), "cosine", (0.4, 1), "height", frozenset(Licence), 1, min_iou=0)
    segment = Segment.objects.get(key=DatabasePool().search(query)[0].segment)
    for stature in (0.5, 0.6):
        Segment.objects.filter(id=segment.id).update(tags=segment.tags | {"stature": stature})
        assert DatabasePool().search(query)[0].tags.stature == stature


@pytest.fixture
def shortlisted(monkeypatch):
    """Treats the pool as large. Gives a check that a search finds what an exact one does."""
    monkeypatch.setattr("webapp.pool.database._FEW", 0)
    monkeypatch.setattr("webapp.pool.database._SPARE", 1)
    monkeypatch.setattr(first_pass, "_IN_FLIGHT", 0)
    monkeypatch.setattr(first_pass, "_RECOMPARED", 0)
    first_pass.forget(DINO.name)
    vector = Manifest(settings.STARTER_DIR).embeddings(DINO.name)["figure-4"]
    anyone = Query(DINO.name, vector, "cosine", (0.4, 1), "height", frozenset(Licence), 3, min_iou=0)

    def found(**changes):
        query = replace(anyone, **changes)
        candidates = DatabasePool().search(query)
        assert candidates == DatabasePool().exact(query)
        return [candidate.segment for candidate in candidates]

    return found


def test_a_shortlist_obeys_the_filters_and_is_never_short(shortlisted):
    nearest = shortlisted(limit=12)
    Segment.objects.filter(key__in=nearest[:5]).update(owner=Owner.objects.create())
    Segment.objects.filter(key__in=nearest[5:8]).update(status="rejected")
    Segment.objects.filter(key=nearest[8]).update(silhouette=True)
    assert shortlisted() == nearest[9:]
    assert shortlisted(limit=100)[-1] == nearest[8]
    assert shortlisted(licences=frozenset({Licence.BY}), min_iou=0.4)
    assert shortlisted(poses=frozenset({"walking"}), min_iou=0.9)
    assert not shortlisted(shape=(30, 1), min_iou=0.4)


@pytest.mark.parametrize("most_changed", [0, 200])
def test_a_shortlist_follows_edits_and_new_embeddings(most_changed, shortlisted, monkeypatch):
    monkeypatch.setattr(first_pass, "_MOST_CHANGED", most_changed)
    late = Embedding.objects.get(descriptor=DINO.name, segment__key="figure-4")
    late.delete()
    assert shortlisted(limit=100)[-1] == "figure-4"
    late.save()
    assert shortlisted()[0] == "figure-4"

    change_by_import(Segment.objects.get(key="figure-9"), {"licence": Licence.PEXELS}, "an archive")
    assert shortlisted(licences=frozenset({Licence.PEXELS})) == ["figure-9"]
    Segment.objects.filter(key="figure-4").delete()
    assert "figure-4" not in shortlisted()


def test_another_process_reads_the_saved_first_pass_unless_it_is_damaged(shortlisted, monkeypatch):
    nearest = shortlisted()
    (file,) = settings.PASSERBY_HOME.glob("cache/first-pass/*/*.npz")
    for content, reads_the_pool in ((file.read_bytes(), False), (file.read_bytes()[:999], True)):
        file.write_bytes(content)
        monkeypatch.setattr(first_pass, "_held", {})
        with CaptureQueriesContext(connection) as queries:
            assert shortlisted() == nearest
        assert any("halfvec_send" in query["sql"] for query in queries) == reads_the_pool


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
