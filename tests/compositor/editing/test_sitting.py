import pytest

from compositor.editing.candidates import candidates
from compositor.editing.context import EditError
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
