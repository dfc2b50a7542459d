import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageCms

from compositor.core.geometry import Box
from compositor.core.light import Light
from compositor.core.photo import Photo, to_srgb
from compositor.render.picture import Renderer
from tests.drawings import document, figure, person

NOISE = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
WHITE = np.full((200, 300, 3), 255, np.uint8)
CUTOUTS = {"a": figure(), "blue": figure(colour=(0, 0, 250)), "white": figure(colour=(255, 255, 255))}
SUN = Light(direction=0, length=1.5, softness=0.02, strength=0.6)


def draw(*people, photo=None, **settings):
    return Renderer(CUTOUTS.get).render(document(*people, **settings), photo or Photo(WHITE))


@given(st.floats(-100, 400), st.floats(-50, 400), st.floats(2, 400))
def test_pixels_outside_a_person_stay_exactly_as_they_were(x, y, height):
    someone = person((x, y), height)
    changed = (draw(someone, photo=Photo(NOISE)).pixels != NOISE).any(-1)
    someone.box.padded(1, 1).crop(changed)[:] = False
    assert not changed.any()


@given(st.floats(-100, 400), st.floats(-50, 400), st.floats(2, 400), st.floats(0, 360))
def test_shadows_only_darken_wherever_a_person_stands(x, y, height, direction):
    someone, photo = person((x, y), height), Photo(NOISE)
    shaded = draw(someone, photo=photo, light=SUN.but(direction=direction))
    assert (shaded.pixels <= draw(someone, photo=photo).pixels).all()


@pytest.mark.parametrize("height", [40, 160, 185.5])
def test_a_person_fills_their_box(height):
    someone = person((100.3, 190.6), height)
    assert Box.around(draw(someone).pixels[..., 1] < 200) == pytest.approx(someone.box, abs=1.1)


@pytest.mark.parametrize("height", [37, 160, 600])
def test_scaling_leaves_no_dark_fringe(height):
    assert draw(person((150, 100 + height / 2), height, cutout="white")).pixels.min() >= 254


def test_the_nearer_person_is_on_top_in_any_order():
    near, far = person((100, 190), cutout="blue"), person((100, 180))
    for people in ((near, far), (far, near)):
        assert draw(*people).pixels[80, 100].tolist() == [0, 0, 250]


def test_silhouettes_are_white():
    assert draw(person(), photo=Photo(NOISE), style="white").pixels[80, 100].tolist() == [255] * 3


def test_a_person_is_opaque_on_a_transparent_photo():
    picture = draw(person(), photo=Photo(NOISE, np.zeros((200, 300), np.uint8)))
    assert (picture.alpha[80, 100], picture.alpha[80, 250]) == (255, 0)
    assert picture.pixels[80, 100].tolist() == [200, 40, 40]


def test_people_are_converted_into_the_colour_space_of_the_photo():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    pixels = draw(person(), photo=Photo(WHITE, None, swapped)).pixels
    assert pixels[80, 100].tolist() == pytest.approx([40, 40, 200], abs=2)
    assert to_srgb(pixels, swapped)[80, 100].tolist() == pytest.approx([200, 40, 40], abs=2)


def test_each_foot_has_a_contact_shadow_even_in_flat_light():
    below = draw(person(), light=Light()).pixels[180, :, 0]
    assert below[87] < 200 > below[113]
    assert below[10] == below[190] == 255


@pytest.mark.parametrize(("direction", "dark", "clear"), [(0, 200, 100), (180, 100, 200)])
def test_the_cast_shadow_falls_where_the_light_says(direction, dark, clear):
    pixels = draw(person((150, 150), 80), light=SUN.but(direction=direction)).pixels
    assert pixels[:, dark].min() < 150
    assert pixels[:, clear].min() == 255


def test_overlapping_shadows_do_not_darken_twice():
    someone = person((50, 150), 80)
    assert (draw(someone, someone, light=SUN).pixels[:, 100:] == draw(someone, light=SUN).pixels[:, 100:]).all()


def test_only_what_changed_is_redrawn():
    asked = []
    renderer = Renderer(lambda name: asked.append(name) or CUTOUTS[name], remember=10)
    still, moving = person(), person((200, 180), cutout="blue")
    renderer.render(document(still, moving, light=SUN), Photo(NOISE))
    asked.clear()
    moved = document(still, moving.but(foot=(220, 190)), light=SUN)
    again = renderer.render(moved, Photo(NOISE))
    assert set(asked) == {"blue"}
    assert (again.pixels == Renderer(CUTOUTS.get).render(moved, Photo(NOISE)).pixels).all()


def test_a_change_of_colour_keeps_the_shadow_and_a_change_of_opacity_does_not():
    renderer = Renderer(CUTOUTS.get, remember=4)
    shadows = []
    for change in ({}, {"exposure": 1}, {"opacity": 0.5}):
        someone = person()
        changed = document(someone.but(retouch=someone.retouch.but(**change)), light=SUN)
        shadows.append(renderer.layers(changed, None).shadows[0].strength)
        assert np.array_equal(renderer.render(changed, Photo(WHITE)).pixels, draw(*changed.people, light=SUN).pixels)
    assert shadows[1] is shadows[0]
    assert shadows[2].max() < shadows[0].max()
