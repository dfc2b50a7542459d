"""A later release updates tags and starter people, and keeps what a curator changed."""

import shutil

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from compositor.core.outfit import decode_parts
from compositor.who.manifest import Manifest
from tests.drawings import dressed
from webapp.pool.files import read_cutout
from webapp.pool.models import Change, Segment, Tombstone
from webapp.pool.starter import load_starter_pool
from webapp.pool.tasks import describing, embedding


@pytest.fixture
def release(settings, tmp_path, own_media):
    """Loads a manifest with other tags and another source for everybody, and other mattes for the first two."""

    def release(**tags):
        old = Manifest(settings.STARTER_DIR)
        entries = [entry.but(tags=entry.tags.but(**tags), source="https://example.org/new") for entry in old.entries]
        mattes = {entry.key: old.mattes(entry) for entry in entries}
        for key in ("figure-0", "figure-1"):
            mattes[key]["soft"][30:40, 20:30] = 200
        settings.STARTER_DIR = shutil.copytree(old.folder, tmp_path / "-".join(tags.values()))
        Manifest(settings.STARTER_DIR).write(entries, mattes, {})
        load_starter_pool()

    return release


def person(number):
    return Segment.objects.get(key=f"figure-{number}")


@pytest.mark.parametrize("made_before_versions", [False, True])
def test_a_release_updates_starter_people_and_keeps_curation(release, curate, brush_top, made_before_versions):
    corrected = brush_top(person(1), 0.1)
    curate("changes", keys=["figure-2"], status="rejected", source="https://example.org/mine", tags={"light": "sun"})
    curate("changes", keys=["figure-3"], tags={"light": "sun"})
    curate("undo")
    before = list(Segment.objects.order_by("id").values("curated", "earlier_cuts"))
    if made_before_versions:
        connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        MigrationExecutor(connection).migrate([("pool", "0004_jobs_app")])
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())
        assert list(Segment.objects.order_by("id").values("curated", "earlier_cuts")) == before
        assert not Segment.objects.filter(region__isnull=True).exists()
    pinned = person(0).cutouts["soft"]

    release(light="indoor", clothing="winter")
    assert {segment.tags["clothing"] for segment in Segment.objects.all()} == {"winter"}
    assert [person(number).tags["light"] for number in range(4)] == ["indoor", "indoor", "sun", "indoor"]
    assert (person(2).status, person(2).source) == ("rejected", "https://example.org/mine")
    assert person(3).source == "https://example.org/new"
    assert read_cutout(person(0).cutouts["soft"])[35, 25, 3] == 200
    assert read_cutout(pinned)[35, 25, 3] == 255
    assert person(0).embeddings.count() == 4
    assert person(1).version == corrected["version"]
    assert np.allclose(person(1).tags["keypoints"], corrected["tags"]["keypoints"])
    assert embedding.queue_outdated() == 0


def test_curation_outlasts_a_release_that_agrees_with_it_and_can_still_be_undone(release, curate):
    curate("changes", keys=["figure-2"], tags={"light": "sun"})
    release(light="sun")
    release(light="indoor", clothing="winter")
    assert person(2).tags["light"] == "sun"
    tags = curate("undo").json()[0]["tags"]
    assert (tags["light"], tags["clothing"]) == ("soft", "winter")


def test_a_new_tagger_tags_imported_people_again(send, curate, admin_client, monkeypatch, work):
    added = send({"a.png": dressed(1)}, by=admin_client, common=True).segments.get()
    assert embedding.queue_outdated() == 0
    chosen = "high" if added.tags["elevation"] == "low" else "low"
    curate("changes", keys=[added.key], tags={"elevation": chosen})
    Segment.objects.filter(id=added.pk).update(tags=added.tags | {"elevation": chosen, "lit_from": 0.987})

    monkeypatch.setattr(describing, "_METHOD", 1000)
    assert embedding.queue_outdated() == 1
    work()
    renewed = Segment.objects.get(id=added.pk)
    assert renewed.tags == added.tags | {"elevation": chosen}
    assert renewed.tags_version == describing.tags_version() != added.tags_version


@pytest.mark.parametrize("version", ["starter-0123456789ab", "tagger-1-aab9efd5b88d"])
def test_people_stored_before_the_parser_get_their_parts(db, work, version):
    person = Segment.objects.get(key="figure-0")
    del person.tags["parts"]
    Segment.objects.filter(id=person.pk).update(tags=person.tags, tags_version=version)
    assert embedding.queue_outdated() == 1
    work()
    assert decode_parts(Segment.objects.get(id=person.pk).tags["parts"]).any()
    assert embedding.queue_outdated() == 0


def test_names_of_accounts_that_were_deleted_earlier_are_removed(curate):
    curate("changes", keys=["figure-0"], status="rejected")
    Change.objects.update(curator=None, by="gone")
    Tombstone.objects.bulk_create(Tombstone(key=by, by=by) for by in ("gone", "admin", "the command line"))
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    MigrationExecutor(connection).migrate([("pool", "0005_versions_and_marks")])
    MigrationExecutor(connection).migrate([("pool", "0006_fill_marks")])
    assert Change.objects.get().by == "a deleted account"
    names = Tombstone.objects.order_by("id").values_list("by", flat=True)
    assert list(names) == ["a deleted account", User.objects.get().username, "the command line"]
