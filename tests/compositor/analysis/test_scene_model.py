import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.analysis.camera import camera
from compositor.analysis.gloss import mirror_fit
from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light, shade, shadow_colour, sunlit
from compositor.analysis.verticals import fit_verticals, line_segments
from compositor.core.camera import Camera
from compositor.core.geometry import Box
from compositor.core.photo import Photo, read
from compositor.where.report import FILES, report
from tests.staging import EVERYTHING_BELOW, HORIZON, SIZE, KnownAnswers, scene

PAVED = ("pavement", EVERYTHING_BELOW)
SHADOW = Box(96, 288, 304, 400)


def with_shadow(colour):
    pixels = scene().view.copy()
    SHADOW.crop(pixels)[:] = SHADOW.crop(pixels) * colour
    return scene(PAVED, ("shade", SHADOW), pixels=pixels, sun=0)


def test_shadows_take_the_depth_and_colour_of_the_photos_own():
    assert shadow_colour(with_shadow((0.25, 0.3, 0.42))) == pytest.approx((0.25, 0.3, 0.42), abs=0.07)
    assert shadow_colour(with_shadow((0.68, 0.68, 0.7))) == pytest.approx((0.68, 0.68, 0.7), abs=0.07)


def test_ground_is_shaded_only_where_it_is_darker_too():
    shaded, even = with_shadow((0.4, 0.4, 0.5)), with_shadow((1, 1, 1))
    assert Box.around(shade(shaded) > 0.5) == pytest.approx(SHADOW, abs=3)
    assert [sunlit(shaded, Box.standing((x, 350), 60, 160)) for x in (200, 500)] == [0, 1]
    assert shade(even).max() < 0.1


@given(st.floats(-3, 3), st.floats(-10, 10))
def test_upright_edges_give_the_lean(roll, convergence):
    picture, true = np.full((480, 640, 3), 200, np.uint8), Camera(1, roll, convergence)
    for x in range(40, 640, 70):
        shift = round(16 * 150 * true.lean_at((x, 240), SIZE))
        cv2.line(picture, (16 * x - shift, 16 * 390), (16 * x + shift, 16 * 90), (30, 30, 30), 3, cv2.LINE_AA, 4)
    assert np.degrees(fit_verticals(line_segments(picture), SIZE, 0, 0)) == pytest.approx((roll, convergence), abs=1.2)


def test_exif_overrules_the_estimated_focal_length():
    told = Scene.of(Photo(scene().view, focal_length=2.5), KnownAnswers([PAVED], ()))
    assert (camera(scene()).focal, camera(told).focal) == (1, 2.5)


def test_an_obstacle_is_as_near_as_its_base():
    table = Box(192, 240, 400, 384)
    ground_map = map_ground(scene(PAVED, ("obstacle", table)))
    assert ground_map.to_view.inverse.box(table.grown(0.7)).crop(ground_map.bases) == pytest.approx(384, abs=8)


@pytest.mark.parametrize("strength", [0.15, 0.5])
def test_reflections_are_as_strong_as_those_of_the_walls(strength):
    wall = cv2.resize(np.random.default_rng(0).uniform(40, 220, (8, 20)), (160, 60), interpolation=cv2.INTER_NEAREST)
    brightness = np.vstack([wall, 60 + strength * wall[::-1]]).astype(np.float32)
    ground = np.broadcast_to(np.arange(120)[:, None] >= 60, brightness.shape)
    assert mirror_fit(brightness, ground, ground).strength == pytest.approx(strength, abs=0.06)


def test_the_report_gives_the_sun_only_if_there_is_one():
    soft, sunny = (json.loads(FILES[".json"](report(scene(sun=sun)))) for sun in (None, 135))
    assert (soft["sun"], sunny["sun"]) == (None, {"direction": 135, "length": 1})
    assert soft["horizon"] == pytest.approx(HORIZON)


@pytest.mark.parametrize(
    ("name", "to_the_right"), [("house_294", True), pytest.param("house_260", False, marks=pytest.mark.slow)]
)
def test_the_sun_is_found_in_an_empty_photo_and_in_its_mirror_image(shared, networks, name, to_the_right):
    pixels = read(shared / "backgrounds" / "tune" / f"{name}.jpg").pixels
    for picture, right in ((pixels, to_the_right), (pixels[:, ::-1].copy(), not to_the_right)):
        light = main_light(Scene.of(Photo(picture), networks))
        assert light.is_sunny
        assert (math.cos(math.radians(light.direction)) > 0) == right
