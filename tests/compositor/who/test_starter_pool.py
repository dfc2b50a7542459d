from compositor.assets import ASSETS
from compositor.core.coco import read_split
from compositor.people.appearance import APPEARANCE
from compositor.who.descriptors import DESCRIPTORS
from compositor.who.manifest import Manifest

MANIFEST = Manifest(ASSETS / "starter")


def test_there_are_enough_people_and_enough_ordinary_ones():
    tags = [entry.tags for entry in MANIFEST.entries]
    assert len(tags) >= 200
    assert sum(t.activity == "everyday" and t.pose != "action" for t in tags) >= 100


def test_everyone_has_both_mattes_and_every_embedding():
    for entry in MANIFEST.entries:
        assert {matte.shape for matte in MANIFEST.mattes(entry).values()} == {(entry.box.height, entry.box.width)}
    for name in (APPEARANCE, *(descriptor.name for descriptor in DESCRIPTORS)):
        assert set(MANIFEST.embeddings(name)) == {entry.key for entry in MANIFEST.entries}


def test_everyone_is_from_train_under_the_licence_that_coco_gives(shared):
    train = {photo.id: photo for photo in read_split(shared / "coco", "train")}
    for entry in MANIFEST.entries:
        assert entry.licence is train[entry.photo_id].licence
