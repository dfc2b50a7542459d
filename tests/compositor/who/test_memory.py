"""The pool in memory against the one in Postgres."""

from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings

from compositor.core.licences import Licence
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.downloads import Downloads
from compositor.who.manifest import MATTES, Manifest
from compositor.who.memory_sources import archive_pool, starter_pool
from compositor.who.pool import IOU_STEPS, Query, search_relaxing
from webapp.pool import archive
from webapp.pool.database import DatabasePool
from webapp.pool.models import Embedding, Segment


def queries():
    random = np.random.default_rng(0)
    for descriptor in DESCRIPTORS * 8:
        height = 1 if descriptor.frame == "height" else random.uniform(0.2, 0.9)
        yield Query(
            descriptor=descriptor.name,
            vector=random.normal(size=descriptor.length),
            metric=descriptor.metric,
            shape=(random.uniform(0.1, 0.8) * height, height),
            frame=descriptor.frame,
            licences=frozenset(licence for licence in Licence if random.random() < 0.8),
            limit=int(random.choice([2, 9, 120])),
            min_iou=float(random.choice(IOU_STEPS)),
            exclude=frozenset({f"figure-{random.integers(30)}"}),
            facings=frozenset(random.choice(["front", "left", "right"], 3).tolist()),
            tags=[{}, {"facing": ["front", "left"]}, {"light": {"sun", "soft"}, "estimated": [False]}][
                random.integers(3)
            ],
            segments=None if random.random() < 0.7 else frozenset(f"figure-{number}" for number in range(0, 40, 2)),
        )


def assert_same_searches(pool):
    count = 0
    for query in queries():
        expected = DatabasePool().exact(query)
        found = pool.search(query)
        assert [replace(one, cutouts={}, distance=0) for one in found] == [
            replace(one, cutouts={}, distance=0) for one in expected
        ]
        assert [one.distance for one in found] == pytest.approx([one.distance for one in expected], rel=2e-6)
        count += len(found)
    assert count > 100


def test_the_starter_pool_is_searched_alike_with_silhouettes_last(db, tmp_path):
    manifest = Manifest(settings.STARTER_DIR)
    grey = manifest.entries[:4]
    downloads = Downloads(settings.COCO_DIR, tmp_path, settings.COCO_URL)
    photos = downloads.fetch({entry.path: entry.is_photo for entry in manifest.entries[4:]})
    downloads.fetch = lambda *_: photos
    Segment.objects.filter(key__in=[entry.key for entry in grey]).update(silhouette=True)
    pool = starter_pool(manifest, downloads)
    assert_same_searches(pool)

    query = replace(next(queries()), min_iou=0, limit=1)
    (ours,) = pool.search(query)
    (theirs,) = DatabasePool().search(query)
    for kind in MATTES:
        assert np.array_equal(pool.cutout(ours.cutouts[kind]), DatabasePool().cutout(theirs.cutouts[kind]))


def test_an_archive_is_searched_alike_with_ties_and_missing_embeddings(db, tmp_path):
    tied = [f"figure-{number}" for number in (2, 3, 10, 11, 20, 29)]
    for row in Embedding.objects.filter(segment__key="figure-9"):
        Embedding.objects.filter(segment__key__in=tied, descriptor=row.descriptor).update(vector=row.vector)
    Embedding.objects.filter(segment__key__in=["figure-7", "figure-17"]).delete()
    Segment.objects.filter(key="figure-1").update(status="pending")
    with (tmp_path / "pool.zip").open("wb") as file:
        archive.write(file)
    assert_same_searches(archive_pool(tmp_path / "pool.zip"))


@pytest.mark.parametrize("where", ["database", "memory"])
def test_tags_and_segments_are_never_loosened(where, db, tmp_path):
    for segment in Segment.objects.all():
        tags = {name: value for name, value in segment.tags.items() if name != "estimated"}
        tags["clothing"] = "formal" if segment.key in {"figure-3", "figure-4"} else "mild"
        Segment.objects.filter(id=segment.id).update(tags=tags)
    with (tmp_path / "pool.zip").open("wb") as file:
        archive.write(file)
    pool = DatabasePool() if where == "database" else archive_pool(tmp_path / "pool.zip")
    anyone = Query(DESCRIPTORS[0].name, np.ones(768), "cosine", (5, 1), "height", frozenset(Licence), 9)

    def found(**filters):
        return {one.segment for one in search_relaxing(pool, replace(anyone, **filters), enough=9)}

    assert found(tags={"clothing": {"formal"}, "estimated": {False}}) == {"figure-3", "figure-4"}
    assert found(tags={"clothing": {"formal"}}, segments=frozenset({"figure-4", "figure-5", "gone"})) == {"figure-4"}
    assert found(tags={"clothing": {"formal"}, "estimated": {True}}) == set()
    assert found(segments=frozenset()) == found(tags={"clothing": ()}) == set()
    with pytest.raises(ValueError, match="no tag named hat"):
        found(tags={"hat": {"red"}})
