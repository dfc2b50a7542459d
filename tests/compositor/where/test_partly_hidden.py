import numpy as np
import pytest

from compositor.analysis.ground_map import map_ground
from compositor.compose import compose
from compositor.core.document import Brief
from compositor.core.geometry import Box
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from compositor.where.partly_hidden import behind_things, cut_by_frame
from tests.staging import EVERYTHING_BELOW, SIZE, ListPool, candidate, scene

COUNTER = Box(0, 320, 640, 480)
POOL = ListPool(candidate(name) for name in "abc")


def room(edge=325):
    """A counter right across a room. The photo shows its edge a little lower than the map of surfaces does."""
    pixels = np.full((*SIZE[::-1], 3), (200, 190, 170), np.uint8)
    pixels[:100] = 90, 120, 200
    if edge:
        pixels[edge:] = 70, 50, 30
    return scene(("floor", Box(0, 176, 640, 240)), ("obstacle", COUNTER), pixels=pixels)


def behind_the_counter():
    documents = (compose(room(), Brief(people=1, seed=seed), POOL) for seed in range(20))
    return next(document for document in documents if document.occluders)


def test_someone_behind_a_counter_is_hidden_exactly_from_its_edge():
    where = room()
    document = behind_the_counter()
    person = document.people[0]
    assert person.box.y0 < 325 < person.box.y1
    changed = (Renderer(POOL.cutout).render(document, Photo(where.view)).pixels != where.view).any(axis=(1, 2))
    assert np.flatnonzero(changed).max() == pytest.approx(325, abs=2)


def test_nobody_stands_behind_an_edge_that_cannot_be_traced():
    assert behind_things(room(None), map_ground(room(None))) == []


def test_an_occluder_goes_with_its_arrangement_unless_somebody_is_locked_behind_it():
    first = behind_the_counter()
    assert compose(room(), Brief(people=0), POOL, first).occluders == []
    locked = first.but(people=[first.people[0].but(locked=True)])
    assert compose(room(), Brief(people=1), POOL, locked).occluders == first.occluders != []


def test_the_frame_cuts_people_only_over_ground_and_leaves_half_of_them():
    ground_map = map_ground(scene(("floor", EVERYTHING_BELOW), ("obstacle", Box(320, 400, 640, 480))))
    boxes = [spot.box for spot in cut_by_frame(ground_map)]
    assert boxes
    assert all(box.y0 > 0 and box.centre[1] < SIZE[1] < box.y1 and box.centre[0] < 320 for box in boxes)
