from functools import cache

import numpy as np
import pytest

from compositor.core.crowds import CrowdArea
from compositor.core.geometry import Box
from compositor.core.known import Known
from compositor.core.masks import Mask
from compositor.core.spots import Sampling
from compositor.where import paths
from compositor.where.arrange import place_on_ground
from compositor.where.layout import Constraints
from compositor.where.placing import place_people, wanted_in_areas
from tests import staging
from tests.boxes import GROUND, TERRACE, WALL, View, scene_with
from tests.staging import HORIZON, SIZE, SLOPE

ABOVE = View(height=25, pitch=35, focal=40)
WHOLE = Box(0, 0, *SIZE)


def seen_from(view, *regions, **options):
    """A staged scene whose camera is known."""
    scene = staging.scene(*(regions or [("pavement", WHOLE)]), **options)
    scene.know(Known(horizon=view.horizon, camera_height=view.height, focal=view.focal))
    return scene


def places(view, spots):
    """(N, 2): metres right and forward."""
    return np.array([view.ground_at(spot.box.foot) for spot in spots])


def painted(box):
    marked = np.zeros(SIZE[::-1], bool)
    box.crop(marked)[:] = True
    return Mask.of(marked)


@cache
def crowd(count=150):
    return place_people(seen_from(ABOVE), count, Sampling(0)).spots


def test_five_hundred_fit_in_a_square_at_their_true_heights():
    spots = crowd(500)
    assert len(spots) == 500
    for spot, (right, forward) in zip(spots, places(ABOVE, spots), strict=True):
        assert spot.box.height == pytest.approx(ABOVE.adult((right, 0, forward)), rel=0.03)
        assert spot.box.margin(SIZE) >= 0


def test_companions_keep_close_and_strangers_keep_apart():
    spots = crowd()
    where = places(ABOVE, spots)
    groups = np.cumsum([spot.beside is None for spot in spots])
    assert {1, 2, 3} <= set(np.bincount(groups))
    gaps = np.linalg.norm(where[:, None] - where, axis=-1)
    assert gaps[groups[:, None] != groups].min() > 1.4
    assert all(0.55 < gaps[index, spot.beside] < 1.2 for index, spot in enumerate(spots) if spot.beside is not None)


def test_a_seed_gives_one_crowd_and_another_seed_another():
    assert place_people(seen_from(ABOVE), 150, Sampling(0)).spots == crowd()
    assert place_people(seen_from(ABOVE), 150, Sampling(1)).spots != crowd()


def test_people_keep_to_a_path_and_walk_along_it_both_ways():
    path = Box(0, 208, 640, 304)
    spots = place_people(seen_from(ABOVE, ("grass", WHOLE), ("pavement", path)), 60, Sampling(0)).spots
    on_path = [spot for spot in spots if path.y0 < spot.box.y1 < path.y1]
    assert len(on_path) > 0.7 * len(spots)
    along = np.cos(np.radians([spot.heading for spot in on_path if spot.walking]))
    assert min((along > 0.8).mean(), (along < -0.8).mean()) > 0.25
    assert (np.abs(along) > 0.8).mean() > 0.85


def test_people_gather_at_an_entrance(monkeypatch):
    def near_the_door():
        spots = place_people(seen_from(ABOVE, ("pavement", Box(0, 192, 640, 480))), 60, Sampling(0)).spots
        return (np.linalg.norm(places(ABOVE, spots) - ABOVE.ground_at((320, 192)), axis=1) < 6).sum()

    without = near_the_door()
    monkeypatch.setattr(paths, "doors", lambda _: [Box(305, 156, 335, 192)])
    assert near_the_door() >= max(1.5 * without, 6)


def test_a_crowd_thins_out_with_distance():
    view = View(height=4)
    where = places(view, place_people(seen_from(view, ("pavement", Box(0, 240, *SIZE))), 150, Sampling(0)).spots)
    near, far = (((a < where[:, 1]) & (where[:, 1] < b)).sum() / (b**2 - a**2) for a, b in [(12, 25), (45, 70)])
    assert near > 2 * far > 0


def test_a_painted_area_gets_its_density_and_nobody_else():
    scene = seen_from(ABOVE)
    box = Box(160, 200, 480, 400)
    (near, front), (far, back) = (ABOVE.ground_at((box.x1, row)) for row in (box.y1, box.y0))
    constraints = Constraints(areas=(CrowdArea(mask=painted(box), density=0.2),))
    wanted = wanted_in_areas(scene, constraints)
    assert wanted == pytest.approx(0.2 * (near + far) * (back - front), rel=0.06)
    for count in (wanted // 2, wanted, wanted + 30):
        spots = place_people(scene, count, Sampling(0), constraints).spots
        assert len(spots) == count
        assert sum(box.overlap(Box(*spot.box.foot, *spot.box.foot).padded(0.01, 0.01)) > 0 for spot in spots) == min(
            count, wanted
        )
    assert wanted_in_areas(scene, constraints.around(spots)) == 0


def test_nobody_stands_where_it_is_forbidden():
    spots = place_people(seen_from(ABOVE), 80, Sampling(0), Constraints(forbidden=painted(Box(0, 0, 320, 480)))).spots
    assert len(spots) == 80
    assert min(spot.box.foot[0] for spot in spots) >= 320


def test_a_photo_with_a_crowd_takes_more_and_none_of_its_people_is_painted_over_from_behind():
    random = np.random.default_rng(0)
    feet = random.uniform((20, 220), (620, 330), (37, 2)).tolist()
    people = [Box.standing((x, y), 0.35 * SLOPE * (y - HORIZON), SLOPE * (y - HORIZON)) for x, y in feet]
    regions = [("pavement", staging.EVERYTHING_BELOW), *(("person", box) for box in people)]
    spots = place_people(staging.scene(*regions, people=people), 5, Sampling(0)).spots
    assert len(spots) == 5
    for spot in spots:
        assert all(spot.box.y1 > real.y1 - 4 or not spot.box.grown(0.8).overlap(real) for real in people)


@pytest.mark.parametrize("count", [3, 40])
def test_a_distant_view_gets_people_down_to_twelve_pixels(count):
    heights = [
        spot.box.height for spot in place_people(seen_from(View(45, pitch=30, focal=35)), count, Sampling(0)).spots
    ]
    assert len(heights) == count
    assert 12 <= min(heights) <= max(heights) < 0.06 * SIZE[1]


def test_a_view_too_distant_for_anybody_says_so():
    layout = place_people(seen_from(View(400, pitch=30)), 40, Sampling(0))
    assert not layout.spots
    assert "too far" in layout.shortage


def test_a_few_people_in_an_ordinary_view_are_arranged_one_by_one():
    assert place_people(staging.scene(), 3, Sampling(4)) == place_on_ground(staging.scene(), 3, Sampling(4))


def test_with_a_depth_pass_a_crowd_stands_on_both_levels_at_true_heights():
    view = View(height=6, pitch=15)
    depth = view.depth([GROUND, WALL, TERRACE])
    scene, _ = scene_with(depth, focal=view.focal)
    spots = place_people(scene, 60, Sampling(0), Constraints(poses=frozenset({"standing"}))).spots
    points = [view.point_at(spot.box.foot, depth) for spot in spots]
    assert {round(point[1], 1) for point in points} == {0, 0.8}
    assert [spot.box.height for spot in spots] == pytest.approx([view.adult(point) for point in points], rel=0.03)


def test_a_few_people_keep_to_a_known_scale_too():
    spots = place_people(seen_from(View(), ("pavement", Box(0, 256, *SIZE))), 10, Sampling(0)).spots
    true = [View().adult((right, 0, forward)) for right, forward in places(View(), spots)]
    assert [spot.box.height for spot in spots] == pytest.approx(true, rel=0.021)
