"""Composing again heeds what the user has changed: erasures, the horizon, and who is there already."""

import pytest

from compositor.compose import compose, with_plane
from compositor.core.document import Brief, Erasure
from compositor.core.geometry import Box
from compositor.editing.context import EditContext
from compositor.editing.people import Add
from compositor.lighting.look import matched_look
from tests import drawings
from tests.staging import EVERYTHING_BELOW, HORIZON, SLOPE, ListPool, candidate, scene

POOL = ListPool([candidate("a"), candidate("b")])


def erased(document, box):
    return document.but(erasures=[Erasure(id=1, patch="", box=box.padded(16, 16))])


def test_an_erased_person_frees_the_ground_that_they_stood_on():
    real = Box.standing((320, 400), 80, 216)
    place = scene(("pavement", Box(256, 352, 384, 432)), ("person", real), people=[real])
    before = compose(place, Brief(people=1), POOL)
    assert not before.people
    assert len(compose(place, Brief(people=1), POOL, erased(before, real)).people) == 1


def test_an_erased_child_no_longer_sets_the_scale_unless_the_user_set_it():
    child = Box.standing((320, 400), 50, 150)
    place = scene(("pavement", EVERYTHING_BELOW), people=[child])
    before = compose(place, Brief(people=1), POOL)
    assert before.plane.height_at(400) < 170
    assert with_plane(erased(before, child), place).plane.height_at(400) == pytest.approx(SLOPE * (400 - HORIZON))
    by_hand = before.but(plane=before.plane._replace(horizon=100))
    assert with_plane(erased(by_hand, child), place).plane == by_hand.plane


def added(pool, document):
    document = Add(op="add", foot=(320, 400)).apply(document, EditContext(scene(), pool, None))
    return document.people[-1].segment


def test_casting_follows_an_edited_horizon():
    pool = ListPool([candidate(elevation, elevation=elevation) for elevation in ("level", "high")])

    def times_from_above(horizon):
        plane = with_plane(drawings.document(width=640, height=480, plane=None), scene()).plane
        plane = plane._replace(horizon=horizon, slope=150 / (400 - horizon))
        documents = (
            drawings.document(width=640, height=480, plane=plane, brief=Brief(people=1, seed=seed))
            for seed in range(12)
        )
        return sum(added(pool, document) == "high" for document in documents)

    assert times_from_above(300) < 6 < times_from_above(-200)


@pytest.mark.parametrize(("present", "other"), [("summer", "winter"), ("winter", "summer")])
def test_add_dresses_like_those_already_there(present, other):
    pool = ListPool([candidate("first", clothing=present), *(candidate(c, clothing=c) for c in (present, other))])
    first = drawings.person(foot=(100, 400), segment="first")
    documents = (drawings.document(first, width=640, height=480, brief=Brief(people=1, seed=s)) for s in range(8))
    assert [added(pool, document) for document in documents].count(present) > 5


@pytest.mark.parametrize("foot", [(320, 1500), (-400, 300), (1200, 300), (320, -50), (640, 480), (0, 0)])
@pytest.mark.parametrize("height", [1, 200])
def test_someone_beyond_the_frame_is_still_lit(foot, height):
    look = matched_look(scene(), Box.standing(foot, 0.4 * height, height), drawings.tags(), 160, drawings.figure())
    assert 0.3 < look.colour.gain[1] < 3
