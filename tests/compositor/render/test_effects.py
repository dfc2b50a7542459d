"""Lean, shadows in perspective, reflections, covered shoes and relighting."""

import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.camera import Camera
from compositor.core.geometry import Box
from compositor.core.light import Light, Look
from compositor.core.masks import Mask
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from compositor.render.relight import relit
from compositor.render.stage import Perspective, Stage
from tests.drawings import document, figure, person

GREY = Photo(np.full((200, 300, 3), 200, np.uint8))
SUN = Light(direction=0, length=1.5, softness=0.01, strength=0.6, contact=0)


def draw(someone, colour=(200, 40, 40), **settings):
    return Renderer(lambda _: figure(colour=colour)).render(document(someone, **settings), GREY).pixels.astype(int)


def mask(box):
    inside = np.zeros((200, 300), bool)
    box.crop(inside)[:] = True
    return Mask.of(inside)


@given(st.floats(-2, 2), st.floats(-2, 1), st.floats(0.1, 0.9))
def test_ground_and_photo_map_onto_each_other(right, nearer, squash):
    view = Perspective((120, 150), 80, squash, 300, 150)
    x, y, _ = view.to_photo(np.array(right), np.array(nearer))
    assert view.to_ground(x, y)[:2] == pytest.approx((right, nearer), abs=1e-6)


@pytest.mark.parametrize("roll", [-10, 10])
def test_a_person_leans_about_their_feet_and_stays_in_their_reported_box(roll):
    someone, camera = person((150, 190)), Camera(roll=roll)
    body = draw(someone, camera=camera)[..., 1] < 120
    assert np.flatnonzero(body[42]).mean() == pytest.approx(150 + 148 * np.tan(np.radians(roll)), abs=1.5)
    assert np.flatnonzero(body[189]).mean() == pytest.approx(150, abs=1.5)
    Box(*document(someone, camera=camera).summary()["people"][0]["box"]).padded(1, 1).crop(body)[:] = False
    assert not body.any()


def test_a_shadow_is_longer_towards_the_camera_than_away_from_it():
    def reach(direction):
        shadow = Renderer(lambda _: figure()).shadows(
            document(person((150, 110), 90), light=SUN.but(direction=direction))
        )
        return np.abs(np.flatnonzero((shadow[0] > 70).any(1)) - 110).max()

    assert reach(90) > 1.5 * reach(270)


def test_a_shadow_joins_the_soles():
    someone = person((60, 150), 100)
    shadow = Renderer(lambda _: figure()).shadows(document(someone, light=SUN))[0]
    assert (shadow[140:160, 52:180].max(0) > 110).all()


def test_a_shadow_adds_nothing_to_shade():
    lit = draw(person((50, 150), 100), light=SUN)
    partly = draw(person((50, 150), 100), light=SUN, shade=mask(Box(120, 0, 300, 200)))
    assert lit[:, 130:].min() < 120 > partly[:, 90:110].min()
    assert (partly[:, 130:] == 200).all()


def test_a_shadow_climbs_a_wall_in_its_way_and_none_towards_the_sun():
    someone, ground = person((110, 170), 100), mask(Box(0, 155, 300, 200))
    flat = draw(someone, light=SUN.but(direction=300))
    walled = draw(someone, light=SUN.but(direction=300), ground=ground)
    assert flat[:112, 130:].min() == 200
    assert walled[95:112, 130:].min() < 120
    assert (draw(someone, light=SUN.but(direction=60), ground=ground)[:150, 130:] == 200).all()


def test_only_glossy_ground_reflects_unless_the_user_says_so():
    light = Light(contact=0, reflection=0.5, roughness=0.005)
    matt, glossy = person((150, 100), 80), person((150, 100), 80, look=Look(gloss=1))
    assert (draw(matt, light=light)[102:] == 200).all()
    for pixels in (draw(glossy, light=light), draw(matt, light=light.but(reflection_by_hand=True))):
        assert pixels[106, 143, 1] < pixels[150, 150, 1] < 180
        assert (pixels[185:] == 200).all()


def test_grass_covers_the_shoes_unevenly_and_nothing_else():
    plain, sunk = draw(person()), draw(person(look=Look(footing=0.03)))
    hidden = np.abs(sunk - plain).max(-1) > 60
    assert not hidden[:168].any()
    assert hidden[179, 80:94].all()
    assert np.ptp(hidden[:, 80:94].sum(0)) > 1


@pytest.mark.parametrize("skin", [(70, 45, 35), (141, 85, 36), (198, 134, 66), (241, 194, 160)])
@pytest.mark.parametrize(("direction", "side"), [(0, -1), (180, 1)])
def test_the_side_towards_the_sun_is_brighter_and_skin_stays_skin(skin, direction, side):
    light = SUN.but(direction=direction, tint=(0, 0.05, 0.18), modelling=(0.15, 0.33))
    trunk = draw(person(look=Look(side_light=0)), skin, light=light)[55:100, 73:127]
    lit, shaded = (half.mean((0, 1)) for half in (trunk[:, 40:], trunk[:, :14])[::side])
    assert lit.sum() > 1.08 * shaded.sum()
    assert trunk.mean((0, 1)) == pytest.approx(skin, rel=0.06)
    for colour in (lit, shaded):
        assert colorsys.rgb_to_hsv(*colour)[:2] == pytest.approx(colorsys.rgb_to_hsv(*skin)[:2], abs=0.04)


def test_someone_whose_own_light_was_not_measured_is_not_relit():
    assert (draw(person(), light=SUN)[55:100, 73:127] == (200, 40, 40)).all()


def test_soft_light_dims_a_wall_close_by_on_the_side_away_from_it():
    someone, light = person((150, 170), 100), Light(wall_shade=0.8, direction=0)
    near = draw(someone, light=light, ground=mask(Box(0, 166, 300, 200)))
    far = draw(someone, light=light, ground=mask(Box(0, 100, 300, 200)))
    assert near[115, 174, 0] < near[115, 126, 0] - 10
    assert far[:130, 174:].min() >= 198
    assert draw(someone, light=light.but(walls=0), ground=mask(Box(0, 166, 300, 200)))[115, 174, 0] == 200
    assert (draw(someone, light=light, ground=mask(Box(0, 0, 1, 1)))[:130, 174:] == 200).all()


def test_clarity_deepens_folds_and_keeps_the_brightness():
    cutout = figure(colour=(120, 120, 120))
    cutout[50:54, :, :3] = 90
    plain, deepened = (
        relit(cutout / np.float32(255), person(look=Look(side_light=0, clarity=amount)), stage)[..., 0]
        for amount in (0, 0.5)
        for stage in [Stage((300, 200), Camera(), 0, Light(), None, None)]
    )
    assert deepened[52, 30] < 0.95 * plain[52, 30]
    assert deepened[80, 30] == pytest.approx(plain[80, 30], rel=0.02)


def test_folds_change_someone_with_a_relief_only_once_they_are_set():
    cutout = figure(colour=(120, 120, 120))
    cutout[50:54, :, :3] = 90

    def fold(folds, own_clarity=0.45):
        stage = Stage((300, 200), Camera(), 0, Light(folds=folds), None, None)
        return relit(cutout / np.float32(255), person(look=Look(side_light=0, own_clarity=own_clarity)), stage)[
            52, 30, 0
        ]

    assert fold(2) < fold(1) == fold(2, own_clarity=0) < fold(0)


@pytest.mark.parametrize("height", [30, 100, 110.5, 150])
def test_lighting_someone_at_the_size_they_are_drawn_changes_little(height):
    looks = (Look(side_light=0.2, sharpen=0.4, rows=96, oversampled=more) for more in (True, False))
    first, second = (draw(person((150, 190), height, look=look), (255, 255, 255), light=SUN) for look in looks)
    assert np.abs(first - second)[first != 200].mean() < 2
