import numpy as np
import pytest

from compositor.core.crowds import CrowdArea
from compositor.core.document import ADULT, Brief
from compositor.core.masks import Mask
from compositor.editing.candidates import candidates
from compositor.editing.context import EditError
from compositor.editing.order import Order, Workspace, fulfil, shorthand_edits
from tests.staging import candidate

POINT = (300, 350)


@pytest.fixture
def session(editing):
    session = editing()
    session.pool += [
        candidate("low", pose="sitting", stature=0.7, seat=(0.3, 0.7)),
        candidate("high", pose="sitting", stature=0.8, seat=(0.6, 0.55)),
    ]
    return session


def seat(session):
    return session.context.seat_of(session.document, session.document.people[0])


def test_a_sitter_rests_on_the_point_through_swaps_flips_and_changes_of_stature(session):
    session.apply({"op": "cast", "cast": {"pose": "walking"}}, {"op": "sit", "point": POINT})
    (person,) = session.document.people
    assert person.shown_tags["pose"] == "sitting"
    assert seat(session) == pytest.approx(POINT, abs=1)
    (other,) = candidates(session.document, session.context, person, {})
    for edit in (
        {"op": "swap", "segment": other.candidate.segment, "flip": not other.flip},
        {"op": "flip"},
        {"op": "stature", "metres": 1.3},
    ):
        session.apply(edit | {"person": 1})
        assert seat(session) == pytest.approx(POINT, abs=1), edit
    assert session.document.metres_of(session.document.people[0]) == pytest.approx(1.3, abs=0.01)


def test_stature_is_in_metres_wherever_they_are_moved(session):
    (person,) = session.apply({"op": "add", "foot": (300, 400)}, {"op": "stature", "person": 1, "metres": 1.275}).people
    assert person.height == pytest.approx(0.75 * session.document.plane.height_at(400))
    moved = session.apply({"op": "move", "person": 1, "foot": (100, 250)})
    assert moved.summary()["people"][0]["metres"] == pytest.approx(1.275, abs=0.01)


def test_sitting_needs_a_seat_and_someone_who_sits(editing, session):
    with pytest.raises(EditError):
        session.apply({"op": "sit", "point": (300, 10)})
    with pytest.raises(EditError, match="nobody else who sits"):
        editing().apply({"op": "sit", "point": POINT})


def test_a_sitter_s_metres_are_read_at_the_seat_and_not_at_their_feet(session):
    for segment in ("low", "high"):
        (person,) = session.apply({"op": "sit", "point": POINT, "segment": segment}).people
        assert session.document.metres_of(person) == ADULT
        (larger,) = session.apply({"op": "scale", "person": 1, "height": 1.1 * person.height}).people
        assert session.document.metres_of(larger) == pytest.approx(1.1 * ADULT, abs=0.01)
        session.apply({"op": "delete", "person": 1})


def test_nobody_stands_in_front_of_a_seat_in_the_order(session):
    count = 25
    session.pool += [candidate(f"more {number}") for number in range(count)]
    near = np.zeros((48, 64), bool)
    near[24:32, 20:40] = True
    crowd = CrowdArea(mask=Mask.of(near), density=1)
    order = Order(Brief(people=count), crowds=[crowd], edits=shorthand_edits([(300, 230)], None, {}))
    (document,) = fulfil(order, session.photo, session.context.scene, Workspace(session.pool))
    *others, sitter = document.people
    assert (len(others), sitter.id, sitter.shown_tags["pose"]) == (count, count + 1, "sitting")
    assert (document.brief, document.forbidden, sitter.locked) == (order.brief, None, False)
    nearer = [other for other in others if other.foot[1] > sitter.foot[1]]
    assert nearer
    assert max(other.box.overlap(sitter.box) for other in nearer) < 0.1 * sitter.box.area
