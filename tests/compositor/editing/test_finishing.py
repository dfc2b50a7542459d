from dataclasses import replace

import numpy as np
import pytest

from compositor.core.geometry import Box
from compositor.core.outfit import GRID, Part, encode_parts
from compositor.editing.context import EditError

THREE = [{"op": "add", "foot": (x, 400)} for x in (120, 320, 520)]


@pytest.fixture
def session(editing):
    """In a photo of many colours. People in a plain one are toned to match it."""
    patches = np.random.default_rng(0).integers(80, 180, (30, 40, 3), np.uint8)
    return editing(pixels=patches.repeat(16, 0).repeat(16, 1))


def rows_of(session, person, top, bottom):
    """The mean colour of the middle of a person's left half, between two shares of their height."""
    x0, y0, _, _ = box = person.box
    part = Box(x0 + 0.22 * box.width, y0 + top * box.height, x0 + 0.36 * box.width, y0 + bottom * box.height)
    return part.crop(session.picture()).mean((0, 1))


def test_a_finish_for_everybody_reaches_those_who_come_later(session):
    session.apply(*THREE[:2], {"op": "finish", "exposure": -0.5, "motion": 0.1}, THREE[2])
    assert [(p.retouch.exposure, p.retouch.motion) for p in session.document.people] == [(-0.5, 0.1)] * 3
    session.apply({"op": "lock", "person": 1}, {"op": "adjust", "person": 1, "exposure": 1}, {"op": "shuffle"})
    assert [person.retouch.exposure for person in session.document.people] == [1, -0.5, -0.5]


def test_a_finish_for_some_leaves_the_others_and_later_people_alone(session):
    session.apply(*THREE, {"op": "finish", "people": [1, 3], "saturation": 0}, {"op": "add", "foot": (420, 300)})
    spreads = [np.ptp(rows_of(session, person, 0.3, 0.4)) for person in session.document.people]
    assert [bool(spread > 60) for spread in spreads] == [False, True, False, True]
    with pytest.raises(EditError, match="no person 9"):
        session.apply({"op": "finish", "people": [1, 9], "opacity": 0.5})


def test_clay_is_white_whatever_they_wear_and_brighter_on_the_side_of_the_sun(session):
    (person,) = session.apply(THREE[1], {"op": "style", "style": "clay"}).people
    colour = rows_of(session, person, 0.3, 0.4)
    assert colour.min() > 170
    assert np.ptp(colour) < 15
    left_side = {}
    for direction in (0, 180):
        session.apply({"op": "sun", "direction": direction, "length": 2, "strength": 0.6})
        left_side[direction] = rows_of(session, person, 0.3, 0.4).mean()
    assert left_side[0] > left_side[180] + 10


def test_each_garment_is_recoloured_alone_and_can_get_its_own_colour_back(session):
    labels = np.full(GRID[::-1], Part.UPPER)
    labels[110:] = Part.LOWER
    session.pool[:] = [replace(one, tags=one.tags.but(parts=encode_parts(labels))) for one in session.pool]
    before = session.apply(THREE[1])
    (person,) = before.people
    legs = rows_of(session, person, 0.7, 0.8)
    session.apply({"op": "clothes", "person": 1, "upper": (0.1, 0.2, 0.8)})
    assert rows_of(session, person, 0.3, 0.4).argmax() == 2
    assert rows_of(session, person, 0.7, 0.8) == pytest.approx(legs, abs=3)
    session.apply({"op": "clothes", "person": 1, "lower": (0.1, 0.7, 0.1)})
    assert [rows_of(session, person, *rows).argmax() for rows in ((0.3, 0.4), (0.7, 0.8))] == [2, 1]
    assert session.apply({"op": "clothes", "person": 1, "upper": "own", "lower": "own"}) == before


def test_a_garment_that_someone_lacks_is_refused(session):
    dress = encode_parts(np.full(GRID[::-1], Part.UPPER))
    session.pool[:] = [replace(one, tags=one.tags.but(parts=dress)) for one in session.pool]
    with pytest.raises(EditError, match="No lower garment"):
        session.apply(THREE[1], {"op": "clothes", "person": 1, "lower": (0, 0, 0)})
