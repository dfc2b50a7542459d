import pytest
from pydantic import ValidationError

from compositor.editing.candidates import candidates
from compositor.editing.context import EditError
from tests.staging import candidate


@pytest.fixture
def session(editing):
    session = editing()
    session.pool += [candidate(f"suit-{n}", clothing="formal", facing="right") for n in range(3)]
    return session


def segments(document):
    return {person.segment for person in document.people}


def test_a_cast_holds_for_shuffle_add_and_candidates_but_not_for_a_choice_by_hand(session):
    session.apply({"op": "shuffle", "people": 1, "cast": {"clothing": "formal", "facing": ["left"]}})
    document = session.apply({"op": "add", "foot": (100, 400)})
    assert [(p.shown_tags["clothing"], p.shown_tags["facing"]) for p in document.people] == [("formal", "left")] * 2
    first = document.people[0]
    assert len(list(candidates(document, session.context, first, {}))) == 1
    assert len(list(candidates(document, session.context, first, {"clothing": ("mild",), "facing": ("front",)}))) == 8
    assert "3" in segments(session.apply({"op": "swap", "person": first.id, "segment": "3"}))


def test_nobody_with_the_tags_is_an_error_that_says_so(session):
    with pytest.raises(EditError, match="the cast's tags"):
        session.apply({"op": "cast", "cast": {"clothing": "winter"}}, {"op": "add", "foot": (100, 400)})


def test_a_misspelt_cast_lists_what_is_known(session):
    with pytest.raises(ValidationError, match="summer, mild, winter"):
        session.apply({"op": "shuffle", "cast": {"clothing": "smart"}})


def test_shuffle_shows_others_unless_a_cast_list_names_them(session):
    first = session.apply({"op": "shuffle", "people": 3})
    assert not segments(first) & segments(session.apply({"op": "shuffle"}))
    session.apply({"op": "cast", "cast_list": first.cast_list})
    assert segments(session.apply({"op": "shuffle"})) == segments(session.apply({"op": "shuffle"})) == segments(first)
