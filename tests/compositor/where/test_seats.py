from functools import cache

import numpy as np
import pytest

from compositor.compose import compose
from compositor.core.document import Brief
from compositor.core.geometry import Box
from compositor.core.spots import Sampling
from compositor.where.layout import Constraints
from compositor.where.placing import place_people
from compositor.where.seats import NoSeatError, find_seats, seat_at
from tests import staging
from tests.boxes import GROUND, TABLE, WALL, View, scene_with
from tests.staging import EVERYTHING_BELOW, HORIZON, SLOPE

VIEW = View(height=2.2, pitch=8)
BENCH = [((-4, 0.4, 8), (-2, 0.45, 8.5)), ((-4, 0.45, 8.5), (-2, 0.9, 8.56))]
"""It faces the camera."""
LOW_WALL = ((2.5, 0, 6), (3, 0.5, 11))
"""It runs away from the camera."""
SITTING = Constraints(poses=frozenset({"sitting"}))
COCO_BENCH, COCO_CHAIR = 15, 62
SEEN_BENCH = Box(200, 272, 360, 352)


@cache
def rendered():
    depth = VIEW.depth([GROUND, WALL, TABLE, LOW_WALL, *BENCH])
    return scene_with(depth, focal=VIEW.focal)[0], depth


def photographed(people=(), furniture=((*SEEN_BENCH, COCO_BENCH, 0.99),)):
    """A scene with no depth pass, in which a bench was detected."""
    scene = staging.scene(("pavement", EVERYTHING_BELOW), ("obstacle", SEEN_BENCH), ("seat", SEEN_BENCH))
    found = [*furniture, *((*box, 1, 0.99) for box in people)]
    scene.networks.detr = lambda view: np.array(found, np.float32)
    return scene


def test_a_depth_pass_seats_people_on_a_bench_and_a_low_wall_but_not_a_table():
    scene, depth = rendered()
    spots = find_seats(scene, np.random.default_rng(0))
    points = np.array([VIEW.point_at(spot.seat, depth) for spot in spots])
    on_bench = points[:, 0] < -2
    assert 2 <= on_bench.sum() <= 3
    assert (~on_bench).any()
    assert (points[~on_bench, 0] > 2.4).all()
    for spot, point, is_on_bench in zip(spots, points, on_bench, strict=True):
        assert point[1] == pytest.approx(0.45 if is_on_bench else 0.5, abs=0.03)
        assert spot.heading == pytest.approx(90 if is_on_bench else 180, abs=15)
        assert spot.box.height == pytest.approx(VIEW.adult(point * (1, 0, 1)), rel=0.03)


def test_a_click_on_a_backrest_finds_its_seat():
    scene, depth = rendered()
    spot = seat_at(scene, VIEW.pixel((-3, 0.75, 8.5)))
    assert VIEW.point_at(spot.seat, depth) == pytest.approx((-3, 0.45, 8.2), abs=0.2)


def test_a_click_on_the_sky_is_refused():
    for scene in (rendered()[0], photographed()):
        with pytest.raises(NoSeatError, match="nothing to sit on"):
            seat_at(scene, (5, 2))


def test_a_click_too_far_away_is_refused():
    with pytest.raises(NoSeatError, match="too far"):
        seat_at(staging.scene(), (320, HORIZON + 3))


def test_a_click_in_a_photo_seats_somebody_at_a_seats_height_above_their_feet():
    spot = seat_at(staging.scene(), (500, 300))
    assert spot.seat == (500, 300)
    assert spot.box.height == pytest.approx(SLOPE * (spot.box.y1 - HORIZON), rel=0.02)
    assert 1.7 * (spot.box.y1 - 300) / spot.box.height == pytest.approx(0.45, abs=0.01)


def test_a_detected_bench_seats_people_unless_it_is_taken():
    layout = place_people(photographed(), 10, Sampling(0), SITTING)
    assert len(layout.spots) == 2
    assert "Use Sit" in layout.shortage
    for spot in layout.spots:
        assert SEEN_BENCH.x0 < spot.seat[0] < SEEN_BENCH.x1
        assert SEEN_BENCH.y0 < spot.seat[1] < SEEN_BENCH.y1
        assert spot.heading == pytest.approx(90, abs=5)
    assert not place_people(photographed([Box(200, 220, 360, 360)]), 10, Sampling(0), SITTING).spots


def test_some_sit_unless_the_user_asks_for_other_poses():
    def seated(constraints):
        spots = place_people(rendered()[0], 20, Sampling(0), constraints).spots
        assert len(spots) == 20
        return sum(spot.seat is not None for spot in spots)

    assert 2 <= seated(Constraints()) <= 5
    assert seated(Constraints(poses=frozenset({"walking"}))) == 0


@pytest.mark.parametrize("sitters", [0, 1])
def test_the_rest_stand_if_the_pool_has_too_few_who_sit(sitters):
    pool = staging.ListPool(staging.candidate(f"walker{n}") for n in range(8))
    pool += [staging.candidate("sitter", pose="sitting", seat=(0.5, 0.65))] * sitters
    people = compose(photographed(), Brief(people=8), pool).people
    assert len(people) == 8
    assert sum(person.segment == "sitter" for person in people) == sitters


def test_a_chair_is_taken_only_on_request_and_never_one_of_a_set():
    chairs = [(left, 272, left + 50, 352, COCO_CHAIR, 0.99) for left in (210, 262)]
    alone = photographed(furniture=chairs[:1])
    assert not find_seats(alone, np.random.default_rng(0))
    assert len(place_people(alone, 2, Sampling(0), SITTING).spots) == 1
    assert not place_people(photographed(furniture=chairs), 2, Sampling(0), SITTING).spots


def test_sitters_leave_a_way_up_the_steps():
    steps = [((-3, 0, 9 + 0.35 * n), (3, 0.15 * (n + 1), 14)) for n in range(4)]
    scene, _ = scene_with(VIEW.depth([GROUND, *steps]), focal=VIEW.focal)
    spots = find_seats(scene, np.random.default_rng(0))
    assert 2 <= len(spots) <= 5
    assert np.diff(sorted(spot.seat[0] for spot in spots)).min() > 0.7 * spots[0].box.height


def test_a_sitter_with_short_legs_is_not_put_behind_their_seat():
    pool = staging.ListPool([staging.candidate("sitter", pose="sitting", seat=(0.5, 0.74), stature=0.75)])
    view = View()
    scene, _ = scene_with(view.depth([GROUND, *BENCH]), focal=view.focal)
    (person,) = compose(scene, Brief(people=1, cast={"pose": ("sitting",)}), pool).people
    assert 7.5 < view.ground_at(person.foot)[1] < 8.25


def test_a_seat_that_runs_out_of_the_frame_is_not_plain():
    scene = photographed(furniture=[(200, 310, 500, staging.SIZE[1], COCO_BENCH, 0.99)])
    assert find_seats(scene, np.random.default_rng(0)) == []
