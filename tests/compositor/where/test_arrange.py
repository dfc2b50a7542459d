from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compositor.core.geometry import Box
from compositor.core.spots import Sampling
from compositor.where.arrange import place_on_ground
from tests.staging import EVERYTHING_BELOW, HORIZON, SIZE, SLOPE, scene

seeds = st.integers(0, 1000)
few = settings(max_examples=12)


def boxes(where, count, seed):
    return [spot.box for spot in place_on_ground(where, count, Sampling(seed)).spots]


@few
@given(seeds, st.integers(1, 20))
def test_people_stand_whole_on_the_ground_at_the_size_of_their_depth(seed, count):
    ground = Box(160, 192, 640, 480)
    layout = place_on_ground(scene(("grass", ground)), count, Sampling(seed))
    assert 1 <= len(layout.spots) <= count
    for box in (spot.box for spot in layout.spots):
        assert Box(*box.foot, *box.foot).padded(1, 1).overlap(ground) == pytest.approx(4)
        assert box.margin(SIZE) >= 0
        assert box.height == pytest.approx(SLOPE * (box.y1 - HORIZON), rel=0.08)


@few
@given(seeds)
def test_nobody_stands_in_another_or_hides_them(seed):
    for a, b in combinations(boxes(scene(), 12, seed), 2):
        assert a.overlap(b) <= 0.5 * min(a.area, b.area)
        assert abs(a.y1 - b.y1) > 0.1 * min(a.height, b.height) or abs(a.foot[0] - b.foot[0]) > 0.24 * a.height


@few
@given(seeds)
def test_nobody_is_painted_over_something_nearer(seed):
    pole, person = Box(304, 0, 336, 432), Box.standing((100, 440), 90, SLOPE * (440 - HORIZON))
    street = scene(("pavement", EVERYTHING_BELOW), ("obstacle", pole), ("person", person), people=[person])
    for box in boxes(street, 8, seed):
        for other in (pole, person):
            assert box.y1 > other.y1 or box.grown(0.8).overlap(other) == 0


@few
@given(seeds)
def test_someone_is_prominent_and_they_are_not_in_a_row(seed):
    heights = [box.height for box in boxes(scene(), 4, seed)]
    assert max(heights) >= 0.15 * SIZE[1]
    assert max(heights) > 1.15 * min(heights)


def test_a_country_lane_is_preferred_to_the_field():
    lane = scene(("grass", EVERYTHING_BELOW), ("road", Box(192, 176, 448, 480)))
    feet = [place_on_ground(lane, 1, Sampling(seed)).spots[0].box.foot[0] for seed in range(12)]
    assert sum(192 < x < 448 for x in feet) >= 8


def test_the_pavement_is_preferred_to_the_road():
    street = scene(("road", EVERYTHING_BELOW), ("pavement", Box(0, 176, 320, 480)))
    assert np.mean([box.foot[0] < 320 for seed in range(15) for box in boxes(street, 2, seed)]) > 0.75
