import pytest

from compositor.core.known import Known
from compositor.editing.candidates import candidates
from compositor.editing.context import EditError
from compositor.editing.crowds import NOBODY_ADDED
from tests.staging import HORIZON


def stroke(density, left=100, right=540):
    return {"op": "crowd", "points": [(left, 240), (right, 240)], "radius": 40, "density": density}


@pytest.fixture
def session(editing):
    session = editing(pool_size=30)
    session.apply({"op": "add", "foot": (60, 450)})
    return session


def test_a_stroke_fills_its_own_area_and_keeps_those_who_were_there(session):
    (first,) = session.document.people
    kept, *crowd = session.apply(stroke(0.05)).people
    assert kept == first
    assert len(crowd) > 3
    assert all(190 < person.foot[1] < 290 and not person.locked for person in crowd)
    again = session.apply(stroke(0.05))
    assert (again.people, len(again.areas), again.notes) == ([kept, *crowd], 1, [NOBODY_ADDED])


def test_painting_again_thickens_thins_and_rubs_out_but_spares_the_locked(session):
    thin = len(session.apply(stroke(0.02)).people)
    thick = len(session.apply(stroke(0.08)).people)
    assert thick > 2 * thin
    assert len(session.apply(stroke(0.02)).people) == pytest.approx(thin, abs=2)
    locked = session.document.people[-1].id
    rubbed = session.apply({"op": "lock", "person": locked}, stroke(0) | {"radius": 60})
    assert ([person.id for person in rubbed.people], rubbed.areas) == ([1, locked], [])


def test_a_crowd_that_has_used_up_the_pool_can_still_be_added_to(editing):
    session = editing(pool_size=22)
    session.apply(*({"op": "add", "foot": (20 + 25 * n, 220)} for n in range(24)))
    document = session.document
    assert len(document.people) == 24
    assert document.people[-1].segment not in {person.segment for person in document.people[-10:-1]}
    assert list(candidates(document, session.context, document.people[0], {}))


def test_someone_is_added_by_hand_down_to_12_pixels_and_a_known_horizon_stays(editing):
    session = editing()
    session.document = session.document.resized((2560, 1920)).but(known=Known(horizon=4 * HORIZON))
    plane = session.document.plane
    with pytest.raises(EditError, match="under 12 pixels"):
        session.apply({"op": "add", "foot": (900, plane.horizon + 10 / plane.slope)})
    with pytest.raises(EditError, match="above the horizon"):
        session.apply({"op": "add", "foot": (900, plane.horizon - 1)})
    document = session.apply({"op": "add", "foot": (900, plane.horizon + 14 / plane.slope)})
    assert (len(document.people), document.plane) == (1, plane)
