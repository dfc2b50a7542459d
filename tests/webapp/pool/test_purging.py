"""A purged person stays out, in whatever form they are sent again."""

import io

import numpy as np
import pytest
from django.conf import settings
from PIL import Image, ImageOps

from compositor.core.credits import CheckedCredit
from compositor.core.geometry import Box, Transform
from compositor.people.regions import View
from tests.drawings import dressed, lawn, saved
from webapp.accounts.limits import storage_of
from webapp.pool import intake
from webapp.pool.duplicates import PURGED, Newcomer, is_purged
from webapp.pool.files import read_stored
from webapp.pool.models import Segment, Source, Tombstone
from webapp.pool.purge import purge
from webapp.pool.starter import load_starter_pool
from webapp.pool.tasks import describing, embedding, importing

SIZE = (640, 480)
LEFT, RIGHT = Box(100, 200, 190, 440), Box(400, 200, 490, 440)


@pytest.fixture(scope="module")
def pair():
    photo = Image.fromarray(lawn(*SIZE))
    for seed, box in enumerate((LEFT, RIGHT)):
        person = Image.open(io.BytesIO(dressed(seed)))
        photo.paste(person, (box.x0 - 20, box.y0 - 9), person)
    return photo


@pytest.fixture
def add(work, monkeypatch, own_media):
    """Imports a photo with people at given boxes. The networks are spared: the outline is the box."""
    monkeypatch.setattr(importing, "outline", lambda _, pixels, box: outline_of(box))
    monkeypatch.setattr(embedding, "in_scene", lambda *_: {})
    monkeypatch.setattr(embedding, "queue_segments", lambda *_: None)
    monkeypatch.setattr(describing, "transfer", lambda *_: ())
    monkeypatch.setattr(importing, "described", lambda *given: describing.described(*given[:4], None, None, None))

    def outline_of(box):
        window = Box(*map(round, box.padded(8, 8)))
        return window, np.pad(np.ones((window.height - 16, window.width - 16), np.float32), 8, constant_values=-1)

    def add(content, *boxes):
        arrival = intake.Arrival("a.jpg", len(content), lambda: content, people=[{"box": list(b)} for b in boxes])
        batch = intake.start("a test", [arrival], CheckedCredit(), None, "a test")
        work()
        return list(batch.segments.order_by("id")), [row["reason"] for row in intake.skipped(batch)]

    return add


def test_a_resaved_photo_brings_back_neither_the_person_nor_itself(add, pair, brush_top):
    (person,), _ = add(saved(pair, quality=95), LEFT)
    brush_top(person, 0.7)
    purge(person, "a test")
    photos = Source.objects.count()

    smaller = Transform.between(SIZE, (480, 360))
    (neighbour,), reasons = add(saved(pair.resize((480, 360)), quality=50), smaller.box(LEFT), smaller.box(RIGHT))
    assert reasons == [PURGED]
    assert neighbour.photo is None
    assert Source.objects.count() == photos

    mirror = Transform(-1, 1, SIZE[0])
    assert add(saved(ImageOps.mirror(pair)), mirror.box(LEFT)) == ([], [PURGED])
    assert add(saved(pair, quality=95), LEFT) == ([], [PURGED])


@pytest.mark.slow
def test_a_crop_that_shows_them_is_not_kept(add, pair):
    (person,), _ = add(saved(pair), LEFT)
    purge(person, "a test")
    shift = Transform(1, 1, -60, -150)
    (neighbour,), reasons = add(saved(pair.crop((60, 150, 640, 480))), shift.box(LEFT), shift.box(RIGHT))
    assert (reasons, neighbour.photo) == ([PURGED], None)


def test_a_purge_reaches_copies_that_were_imported_before_it(add, pair, monkeypatch):
    (person,), _ = add(saved(pair, quality=95), LEFT)
    assert add(saved(pair, quality=60), LEFT.padded(8, 0))[1] == [f"This person is here already, as {person.key}."]
    with monkeypatch.context() as patch:
        patch.setattr(importing.duplicates, "duplicate_of", lambda *_: None)
        (twin, neighbour), _ = add(saved(pair, quality=60), LEFT, RIGHT)
    purge(person, "a test")
    assert set(Tombstone.objects.values_list("key", flat=True)) == {person.key, twin.key}
    assert Segment.objects.get(key=neighbour.key).photo is None


@pytest.mark.slow
def test_every_version_of_a_corrected_cut_out_is_known_again(send, admin_client, brush_top):
    def reason(content):
        return next(intake.skipped(send({"back.png": content}, by=admin_client, common=True)))["reason"]

    person = send({"a.png": dressed(1)}, by=admin_client, common=True).segments.get()
    brush_top(person, 0.3)
    person.refresh_from_db()
    halfway = read_stored(person.cutouts["soft"])
    brush_top(person, 0.4)
    assert "here already" in reason(dressed(1))
    purge(person, "a test")
    assert reason(dressed(1)) == PURGED
    assert is_purged(Newcomer("new", "", person.box, cutout=np.asarray(Image.open(io.BytesIO(halfway)))))


def test_an_old_tombstone_of_a_starter_person_gains_the_hashes_of_their_photo(own_media):
    person = Segment.objects.get(key="figure-3")
    purge(person, "a test")
    Tombstone.objects.update(region=None, photo_hash=None)
    copy = np.asarray(Image.open(io.BytesIO(saved(Image.open(settings.COCO_DIR / "val2017/3.jpg"), quality=85))))
    newcomer = Newcomer("new", "", person.box, View.of(copy))
    assert not is_purged(newcomer)
    load_starter_pool()
    assert is_purged(newcomer)


@pytest.mark.slow
def test_deleting_a_private_person_frees_the_storage_of_their_pictures_too(send, upload, work, client, committing):
    person = send({"a.png": dressed(1)}).segments.get()
    upload(mine=True)
    work()
    picture = person.owner.compositions.get()
    preview = picture.current.preview.size
    before = storage_of(person.owner)
    with committing():
        client.post(f"/segments/{person.key}/purge")
    assert storage_of(person.owner) <= before - person.size - preview
