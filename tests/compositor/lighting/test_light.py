import cv2
import numpy as np
import pytest

from compositor.analysis.light_features import body_samples, surroundings
from compositor.analysis.texture import edge_width, grain_of
from compositor.compose import compose
from compositor.core.camera import Camera
from compositor.core.document import Brief
from compositor.core.geometry import Box
from compositor.core.light import Colour
from compositor.lighting.detail import matched_detail
from compositor.lighting.harmonize import body_features, harmonize
from compositor.lighting.side_light import side_light
from compositor.render.colour import luma, recolour
from tests import drawings
from tests.staging import EVERYTHING_BELOW, ListPool, candidate, scene

LAWN, SPOT = drawings.lawn(), Box(280, 200, 350, 400)
SKIN = np.array([[0.6, 0.45, 0.35]], np.float32)


def moved_to(place, colour=(150, 115, 90)):
    body = drawings.figure(colour=colour)
    looks = body_features(body_samples(body[..., :3], body[..., 3] > 200))
    return harmonize(looks, surroundings(place, SPOT), surroundings(LAWN, SPOT)).colour


@pytest.mark.parametrize("skin", [(70, 45, 35), (150, 115, 90), (235, 200, 180)])
def test_a_place_that_is_lit_alike_changes_no_skin_much(skin):
    """Another lawn in the same light. Without the source's light taken off, the network would even out skin tones."""
    moved = recolour(np.float32([skin]) / 255, moved_to(np.roll(LAWN[:, ::-1], 90, 1), skin))[0] * 255
    assert moved == pytest.approx(skin, abs=6)
    assert moved_to(np.roll(LAWN[:, ::-1], 90, 1), skin) != Colour()


def test_a_dark_place_darkens_and_a_warm_one_warms():
    assert luma(recolour(SKIN, moved_to(LAWN // 4))) < 0.8 * luma(SKIN)
    red, _, blue = recolour(SKIN, moved_to((LAWN * [1, 0.85, 0.55]).astype(np.uint8)))[0]
    assert red / blue > 1.1 * SKIN[0, 0] / SKIN[0, 2]


def test_a_monochrome_photo_gets_monochrome_people():
    grey = np.repeat(luma(LAWN)[..., None], 3, -1).astype(np.uint8)
    look = compose(scene(pixels=grey), Brief(people=1), ListPool([candidate("a")])).people[0].look
    assert np.ptp(recolour(np.array([1, 0, 0], np.float32), look.colour)) < 0.01


def test_without_evidence_of_the_sun_there_is_no_cast_shadow():
    assert compose(scene(), Brief(people=1), ListPool([candidate("a")])).light.strength == 0


@pytest.mark.parametrize("sigma", [2, 8])
def test_grain_is_measured(sigma):
    noisy = np.random.default_rng(0).normal(128, sigma, (300, 300, 3)).round().astype(np.uint8)
    assert grain_of(noisy) == pytest.approx(sigma / 255, rel=0.15)


@pytest.mark.parametrize("sigma", [1, 2])
def test_blur_is_measured(sigma):
    stripes = np.tile(np.repeat([30, 220] * 4, 30).astype(np.uint8)[:, None], (60, 1, 3))
    assert edge_width(cv2.GaussianBlur(stripes, (0, 0), sigma)) == pytest.approx(sigma, rel=0.25)


@pytest.mark.parametrize("side", [-1, 1])
def test_the_side_that_a_cut_out_was_lit_from_is_measured(side):
    body = drawings.figure(colour=(120, 120, 120))
    assert side_light(body) == pytest.approx(0, abs=0.02)
    body[..., :3] = body[..., :3] * np.linspace(0.6, 1.4, 60)[::side, None]
    assert side * side_light(body) > 0.1


def test_a_person_is_blurred_only_in_a_photo_that_is():
    random = np.random.default_rng(0)
    body = drawings.figure(120, 320)
    body[..., :3] = cv2.GaussianBlur(random.integers(0, 255, (320, 120, 3), np.uint8), (0, 0), 1.6)
    crisp, soft = (
        matched_detail(scene(pixels=view), SPOT, body) for view in (LAWN, cv2.GaussianBlur(LAWN, (0, 0), 2.5))
    )
    assert crisp[0] == 0 < crisp[1]
    assert soft[0] > 0.3 > soft[1]


def test_shoes_sink_into_grass_and_only_glossy_ground_reflects():
    def look(*regions):
        return compose(scene(*regions), Brief(people=1), ListPool([candidate("a")])).people[0].look

    paved, lawn = look(("pavement", EVERYTHING_BELOW)), look(("grass", EVERYTHING_BELOW))
    meadow = look(("grass", EVERYTHING_BELOW), ("long grass", EVERYTHING_BELOW))
    assert 0 == paved.footing < lawn.footing < meadow.footing
    assert (paved.gloss, look(("floor", EVERYTHING_BELOW), ("glossy", EVERYTHING_BELOW)).gloss) == (0, 1)


def test_what_the_user_set_outlasts_a_shuffle():
    pool = ListPool([candidate("a")])
    first = compose(scene(sun=30), Brief(people=1), pool)
    own = {"contact": 2, "relight": 0, "reflection": 0.7, "reflection_by_hand": True}
    edited = first.but(light=first.light.but(**own), camera=Camera(roll=3))
    again = compose(scene(sun=200), Brief(people=1), pool, edited)
    assert (again.light.model_dump(include=set(own)), again.camera) == (own, Camera(roll=3))
    assert again.light.direction == -160
    assert (
        compose(scene(sun=200), Brief(people=1), pool, first.but(light=first.light.but(by_hand=True))).light.direction
        == 30
    )


def test_the_users_scales_for_effects_outlast_a_shuffle():
    pool, scales = ListPool([candidate("a")]), {"contact": 2, "walls": 0, "relight": 0.5, "folds": 3}
    first = compose(scene(), Brief(people=1), pool)
    again = compose(scene(), Brief(people=1, seed=1), pool, first.but(light=first.light.but(**scales)))
    assert again.light.model_dump(include=set(scales)) == scales
