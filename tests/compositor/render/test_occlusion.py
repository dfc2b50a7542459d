from functools import cache

import numpy as np
import pytest

from compositor.analysis.known import with_known
from compositor.core.geometry import Box, resize
from compositor.core.light import Light
from compositor.core.photo import Photo
from compositor.render.picture import Renderer
from tests.boxes import BARS, GROUND, SIZE, TERRACE, WALL, View, scene_with
from tests.drawings import document, person

EYE = View()
WHITE = Photo(np.full((*SIZE[::-1], 3), 255, np.uint8))
SLABS = {
    "a": np.full((160, 60, 4), (0, 0, 0, 255), np.uint8),
    "blue": np.full((160, 60, 4), (0, 0, 255, 255), np.uint8),
}


@cache
def staged(view=EYE, along_rays=False):
    scene, picture = scene_with(view.depth([GROUND, WALL, TERRACE, *BARS], along_rays), focal=view.focal)
    return with_known(document(width=640, height=480), scene), Renderer((SLABS | {"depth": picture}).get, 10)


def standing(point, view=EYE, **changes):
    return person(view.pixel(point), view.adult(point), **changes)


@cache
def railing():
    return EYE.depth(BARS) < 100


@pytest.mark.parametrize("along_rays", [False, True])
def test_a_person_behind_a_railing_shows_through_it(along_rays):
    empty, renderer = staged(EYE, along_rays)
    someone = standing((-3, 0, 9))
    inside = someone.box.padded(-2, -2)
    shown = renderer.render(empty.but(people=[someone]), WHITE).pixels[..., 0] < 128
    assert 0.05 < inside.crop(railing()).mean() < 0.3
    assert (inside.crop(shown) == ~inside.crop(railing())).all()


def test_a_preview_hides_as_much():
    empty, renderer = staged()
    full = empty.but(people=[standing((-3, 0, 9))])
    small = renderer.render(full.resized((320, 240)), Photo(WHITE.pixels[:240, :320])).pixels
    assert np.abs(small.astype(int) - resize(renderer.render(full, WHITE).pixels, (320, 240))).mean() < 0.5


@pytest.mark.parametrize("view", [EYE, View(height=12, pitch=40, back=4)], ids=["level", "down"])
@pytest.mark.parametrize("point", [(-2.6, 0, 7.4), (4, 0.8, 11)], ids=["before the railing", "on the terrace"])
def test_neither_the_floor_nor_what_is_behind_hides_a_person_or_their_shadow(point, view):
    empty, renderer = staged(view)
    light = Light(direction=90, length=0.4, strength=0.6, contact=0)
    drawn = empty.but(people=[standing(point, view, anchor=(0.5, 0.93))], light=light)
    assert (renderer.render(drawn, WHITE).pixels == renderer.render(drawn.but(depth=None), WHITE).pixels).all()


def test_a_railing_in_front_is_not_shadowed():
    empty, renderer = staged()
    sunny = empty.but(people=[standing((-3.6, 0, 9.5))], light=Light(direction=0, length=1.2, strength=0.8))
    window = Box(*EYE.pixel((-3, 0, 9.6)), *EYE.pixel((-2, 0, 9.4)))
    strength = window.crop(renderer.shadows(sunny)[0])
    assert strength[window.crop(railing())].mean() < 0.3 * strength[~window.crop(railing())].mean()


def test_someone_on_a_terrace_is_in_front_of_someone_lower_in_the_picture_but_farther_away():
    empty, _ = staged()
    near = standing((2.4, 0.8, 11), id=1)
    far = standing((1.6, 0, 17), id=2)
    assert near.foot[1] < far.foot[1]
    assert empty.but(people=[near, far]).far_to_near == [far, near]


def test_the_pass_is_read_once_and_only_who_moved_is_redrawn():
    empty, known = staged()
    asked = []
    renderer = Renderer(lambda name: asked.append(name) or known._cutout(name), remember=10)
    still = standing((-3, 0, 9))
    for point in [(-2, 0, 10), (-2.2, 0, 12)]:
        asked.clear()
        moved = empty.but(people=[still, standing(point, cutout="blue", id=2)])
        again = renderer.render(moved, WHITE)
    assert set(asked) == {"blue"}
    assert (again.pixels == Renderer(known._cutout).render(moved, WHITE).pixels).all()
