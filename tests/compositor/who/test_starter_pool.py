from collections import Counter
from itertools import product

import numpy as np

from compositor.assets import ASSETS
from compositor.core.licences import Use, allowed
from compositor.people.appearance import APPEARANCE
from compositor.people.screening import reviewed
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import MATTES, Manifest
from compositor.who.sources import SOURCES
from webapp.pool.starter import FIRST

MANIFEST = Manifest(ASSETS / "starter")
COMMERCIAL = allowed(Use.COMMERCIAL, [])


def test_there_are_enough_people_of_each_kind():
    everyday = [entry for entry in MANIFEST.entries if entry.tags.activity == "everyday"]
    assert len(everyday) >= 360
    assert sum(entry.box.height > 600 for entry in everyday) >= 60
    assert sum(entry.tags.pose == "sitting" for entry in everyday) >= 25
    assert sum(entry.licence in COMMERCIAL for entry in MANIFEST.entries) >= 120


def test_sitters_have_a_seat_and_companions_share_a_photo():
    assert all(bool(entry.tags.seat) == (entry.tags.pose == "sitting") for entry in MANIFEST.entries)
    groups = Counter((entry.tags.companions.group, entry.sha256) for entry in MANIFEST.entries if entry.tags.companions)
    assert len(groups) >= 15
    assert min(groups.values()) >= 2


def test_a_first_start_has_ordinary_people_for_every_use():
    first = MANIFEST.entries[:FIRST]
    assert {(entry.tags.activity, entry.tags.posed) for entry in first} == {("everyday", False)}
    assert sum(entry.licence in COMMERCIAL for entry in first) >= 15


def test_the_manifest_holds_those_whom_the_review_kept():
    assert {entry.key for entry in MANIFEST.entries} == set(reviewed())
    assert not set(MANIFEST.withdrawn) & set(reviewed())


def test_everyone_has_both_mattes_and_every_embedding():
    with np.load(MANIFEST.folder / "mattes.npz") as mattes:
        for entry, kind in product(MANIFEST.entries, MATTES):
            assert mattes[f"{entry.key}.{kind}"].shape == (entry.box.height, entry.box.width)
    for name in (APPEARANCE, *(descriptor.name for descriptor in DESCRIPTORS)):
        assert set(MANIFEST.embeddings(name)) >= {entry.key for entry in MANIFEST.entries}


def test_everyone_is_from_their_source_under_the_licence_that_it_gives(shared):
    licences = {
        (source.name, photo.id): photo.licence
        for source in SOURCES.values()
        for photo in source.read(shared / source.name)
    }
    for entry in MANIFEST.entries:
        assert entry.licence is licences[entry.collection, entry.photo_id]
        assert entry.licence in SOURCES[entry.collection].licences
