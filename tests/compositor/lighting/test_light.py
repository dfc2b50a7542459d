import cv2
import numpy as np
import pytest

from compositor.analysis.light_features import body_samples, statistics, surroundings
from compositor.analysis.texture import edge_width, grain_of
from compositor.compose import compose
from compositor.core.document import Brief, Colour
from compositor.core.geometry import Box
from compositor.lighting import daylight
from compositor.lighting.harmonize import harmonize
from compositor.render.colour import luma, recolour
from tests import drawings
from tests.staging import ListPool, candidate, scene

LAWN, SPOT = drawings.lawn(), Box(280, 200, 350, 400)
SKIN = np.array([[0.6, 0.45, 0.35]], np.float32)


def moved_to(place, colour=(150, 115, 90)):
    body = drawings.figure(colour=colour)
    looks = statistics(body_samples(body[..., :3], body[..., 3] > 200))
    return harmonize(looks, surroundings(place, SPOT), surroundings(LAWN, SPOT))


@pytest.mark.parametrize("skin", [(70, 45, 35), (235, 200, 180)])
def test_in_the_same_light_no_skin_is_changed(skin):
    assert moved_to(LAWN, skin) == Colour()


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
def test_shadows_follow_that_of_a_real_person(side, monkeypatch):
    real, pixels = Box.standing((320, 400), 80, 216), scene().view.copy()
    streak = Box(320 + min(side, 0) * 200, 384, 320 + max(side, 0) * 200, 408)
    streak.crop(pixels)[:] //= 2
    found = np.zeros((480, 640), np.float32)
    streak.crop(found)[:] = 1
    monkeypatch.setattr(daylight, "sunniness", lambda _: 1)
    monkeypatch.setattr(daylight, "shadow_patches", lambda _: found)
    light = daylight.light_of(scene(people=[real], pixels=pixels))
    assert side * np.cos(np.radians(light.direction)) > 0.95
    assert light.length == pytest.approx(200 / 216, abs=0.15)
    assert light.strength == pytest.approx(0.5, abs=0.1)
