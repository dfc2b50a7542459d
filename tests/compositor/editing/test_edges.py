"""Every edit, with people at, across and beyond each edge of the photo."""

from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compositor.core.document import Document
from compositor.core.geometry import Box
from compositor.editing import AnyEdit
from compositor.editing.candidates import candidates
from compositor.editing.context import EditError
from compositor.editing.setting import on_new_background
from tests.staging import SIZE

WIDTH, HEIGHT = SIZE
OFFSETS = (-900, -30, -1, -0.4, 0, 0.4, 1, 30, 900)


def near_the_ends(length):
    return st.sampled_from([length / 2, *(end + offset for end in (0, length) for offset in OFFSETS)])


rows = near_the_ends(HEIGHT)
points = st.tuples(near_the_ends(WIDTH), rows)
on_the_photo = points.map(lambda point: (min(max(point[0], 0), WIDTH), min(max(point[1], 0), HEIGHT)))
places = on_the_photo | points
heights = st.sampled_from([1, 3, 40, 300, 4 * HEIGHT])
person = {"person": st.just(1)}
stroke = {"points": st.lists(places, min_size=1, max_size=2), "radius": st.sampled_from([0.01, 6])}
FIELDS = {
    "add": {"foot": places},
    "sit": {"point": places},
    "crowd": stroke | {"density": st.sampled_from([0, 0.005])},
    "swap": person | {"segment": st.just("7")},
    "move": person | {"foot": places},
    "scale": person | {"height": heights},
    "stature": person | {"metres": st.sampled_from([0.5, 2.5])},
    "cast": {"cast": st.sampled_from([{}, {"pose": "sitting"}])},
    "finish": {"people": st.sampled_from([None, [1]]), "saturation": st.sampled_from([0, 2])},
    "clothes": person | {"upper": st.just("own")},
    "flip": person,
    "lock": person,
    "adjust": person | {"motion": st.just(0.3)},
    "delete": person,
    "shuffle": {"people": st.just(2)},
    "horizon": {"row": rows},
    "reference": {"foot": places, "height": heights, "metres": st.just(2), "horizon": st.none() | rows},
    "sun": {"direction": st.sampled_from([0, 90, 180, 270]), "length": st.just(4), "strength": st.just(1)},
    "effects": {"contact": st.floats(0, 4), "reflection": st.floats(0, 1), "roughness": st.floats(0, 0.1)},
    "camera": {"focal": st.floats(8, 600), "roll": st.floats(-20, 20), "convergence": st.floats(-40, 40)},
    "style": {"style": st.sampled_from(["translucent", "clay"])},
    "paint": stroke | {"zone": st.sampled_from(["allowed", "forbidden"])},
    "occlude": {"point": places},
    "brush": stroke | {"object": st.just(1), "add": st.booleans()},
    "base": {"object": st.just(1), "row": rows},
    "reveal": {"object": st.just(1)},
    "erase": {"point": places, "replace": st.booleans()},
    "clean": stroke,
}


def assert_usable(session):
    document = session.document
    assert Document.model_validate_json(document.model_dump_json()) == document
    assert session.picture().shape == (HEIGHT, WIDTH, 3)


def test_no_edit_is_left_out():
    edits = get_args(get_args(AnyEdit)[0])
    assert {get_args(edit.model_fields["op"].annotation)[0] for edit in edits} == set(FIELDS)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=120)
@given(points, heights, st.one_of(st.fixed_dictionaries({"op": st.just(op), **FIELDS[op]}) for op in FIELDS))
def test_an_edit_is_refused_or_gives_a_picture(editing, foot, height, edit):
    session = editing()
    start = session.apply({"op": "add", "foot": (320, 400), "segment": "0"}, {"op": "occlude", "point": (0, HEIGHT)})
    session.document = start.but(people=[start.people[0].but(foot=foot, height=height, locked=True)])
    with suppress(EditError):
        session.apply(edit)
    assert_usable(session)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=20)
@given(points, heights)
def test_anyone_has_candidates_and_can_be_given_a_new_background(editing, foot, height):
    session = editing()
    start = session.apply({"op": "add", "foot": (320, 400)})
    session.document = start.but(people=[start.people[0].but(foot=foot, height=height)])
    assert len(list(candidates(session.document, session.context, session.document.people[0], {}))) == 7
    session.document = on_new_background(session.document, session.context)
    assert_usable(session)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("x", "y"), [(0, 0), (0, 250), (300, HEIGHT - 30), (WIDTH - 12, HEIGHT - 30)])
def test_a_real_person_at_any_edge_is_replaced(editing, x, y):
    body = Box.from_xywh(x, y, 12, 30)
    session = editing([body])
    document = session.apply({"op": "erase", "point": body.centre, "replace": True})
    assert document.people[0].box.overlap(body) > 0.5 * body.area
    assert_usable(session)
