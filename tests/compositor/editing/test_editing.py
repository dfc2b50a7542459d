import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from compositor.compose import compose
from compositor.core.document import Brief, Document
from compositor.core.geometry import Box
from compositor.core.licences import Licence, Use
from compositor.core.photo import Photo
from compositor.editing import AnyEdit
from compositor.editing.context import EditContext, EditError
from compositor.render.picture import Renderer
from tests.staging import HORIZON, ListPool, candidate, scene

POOL = ListPool(candidate(str(number), Licence.BY_NC if number else Licence.BY) for number in range(8))
CONTEXT = EditContext(scene(), POOL, None)
START = compose(CONTEXT.scene, Brief(people=2), POOL)


def edited(*edits, document=START, context=CONTEXT):
    for edit in TypeAdapter(list[AnyEdit]).validate_python(edits):
        document = edit.apply(document, context)
    return document


points = st.tuples(st.floats(0, 640), st.floats(0, 480))
edits = st.one_of(
    st.fixed_dictionaries({"op": st.just(op), **fields})
    for op, fields in {
        "add": {"foot": points},
        "move": {"person": st.just(1), "foot": points},
        "scale": {"person": st.just(1), "height": st.floats(1e-3, 60_000)},
        "adjust": {"person": st.just(1), "motion": st.floats(0, 0.3)},
        "horizon": {"row": st.floats(-50_000, 50_000)},
        "reference": {"foot": points, "height": st.floats(1e-3, 60_000), "metres": st.floats(0.05, 1000)},
        "sun": {"length": st.floats(0, 4), "strength": st.just(1)},
        "effects": {"contact": st.floats(0, 4), "reflection": st.floats(0, 1), "roughness": st.floats(0, 0.1)},
        "camera": {"focal": st.floats(8, 600), "roll": st.floats(-20, 20), "convergence": st.floats(-40, 40)},
        "paint": {
            "zone": st.sampled_from(["allowed", "forbidden"]),
            "points": st.lists(points, min_size=1),
            "radius": st.floats(0.01, 4000),
        },
        "shuffle": {},
    }.items()
)


@settings(max_examples=30)
@given(st.lists(edits, max_size=5))
def test_any_edits_are_refused_or_give_a_document_that_stores_and_renders(sequence):
    try:
        document = edited(*sequence)
    except EditError:
        return
    assert Document.model_validate_json(document.model_dump_json()) == document
    assert Renderer(POOL.cutout).render(document, Photo(CONTEXT.scene.view)).size == (640, 480)


@settings(max_examples=12)
@given(st.floats(-500, 900))
def test_moving_the_horizon_and_back_restores_every_height(row):
    back = edited({"op": "horizon", "row": row}, {"op": "horizon", "row": HORIZON})
    assert [p.height for p in back.people] == pytest.approx([p.height for p in START.people])


def test_a_scaled_person_keeps_that_scale_when_moved():
    there = {"op": "move", "person": 1, "foot": (300, 300)}
    doubled = edited({"op": "scale", "person": 1, "height": 2 * START.people[0].height}, there)
    assert doubled.people[0].height == pytest.approx(2 * edited(there).people[0].height)


def test_painting_makes_ground_where_none_was_seen():
    context = EditContext(scene(("obstacle", Box(0, 0, 640, 480))), POOL, None)
    paint = {"op": "paint", "zone": "allowed", "points": [(100, 400), (500, 400)], "radius": 10}
    document = edited(paint, {"op": "shuffle"}, document=compose(context.scene, Brief(people=2), POOL), context=context)
    assert [person.foot[1] for person in document.people] == pytest.approx([400, 400], abs=12)


def test_a_lock_does_not_smuggle_someone_into_a_commercial_picture():
    locked = edited(
        {"op": "delete", "person": 2}, {"op": "swap", "person": 1, "segment": "7"}, {"op": "lock", "person": 1}
    )
    document = compose(CONTEXT.scene, Brief(people=1, use=Use.COMMERCIAL), POOL, locked)
    assert document.licence is Licence.BY
    assert "locked people were replaced" in document.notes[0]


def test_a_reference_and_a_horizon_in_one_edit_keep_the_references_height():
    reference = {"op": "reference", "foot": (100, 400), "height": 200, "metres": 3.4}
    together = edited(reference | {"horizon": 250})
    assert together.plane == edited({"op": "horizon", "row": 250}, reference).plane
    assert together.plane.height_at(400) == pytest.approx(100)


def test_a_reference_of_a_few_pixels_is_refused():
    with pytest.raises(EditError, match="height must be at least 8 pixels"):
        edited({"op": "reference", "foot": (100, 400), "height": 1, "metres": 2})


def test_someone_cut_by_the_bottom_edge_moves_along_it():
    assert edited({"op": "move", "person": 1, "foot": (300, 560)}).people[0].foot == (300, 560)
    with pytest.raises(EditError, match="outside the photo"):
        edited({"op": "move", "person": 1, "foot": (5000, 400)})


def test_a_note_on_the_photo_outlasts_a_change_of_people(editing):
    session = editing()
    session.context.scene.notes = ["The gain map was left out."]
    assert len(session.apply({"op": "shuffle", "people": 20}).notes) == 2
    assert session.apply({"op": "delete", "person": 1}).notes == ["The gain map was left out."]
