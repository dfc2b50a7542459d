import colorsys

import numpy as np
import pytest

from compositor.compose import compose
from compositor.core.document import Brief
from compositor.core.light import Light, Look
from compositor.core.photo import Photo
from compositor.core.relief import decode_relief, encode_relief
from compositor.lighting.relief import ROWS, relief_of
from compositor.render.picture import Renderer
from tests.drawings import document, figure, person
from tests.staging import ListPool, candidate, scene

GREY = Photo(np.full((200, 300, 3), 200, np.uint8))


def trunk(cutout, direction, flip=False):
    """The left and right edges of a sunlit figure's trunk."""
    someone = person(flip=flip, look=Look(side_light=0, relief=encode_relief(relief_of(cutout))))
    light = Light(direction=direction, length=1.5, strength=0.6, tint=(0, 0.05, 0.18))
    pixels = Renderer(lambda _: cutout).render(document(someone, light=light), GREY).pixels[55:100, 73:127]
    return pixels[:, :10].mean((0, 1)), pixels[:, -10:].mean((0, 1))


def test_a_relief_survives_being_pinned():
    relief = relief_of(figure())
    text = encode_relief(relief)
    assert len(text) < 8000
    assert np.abs(np.subtract(decode_relief(text), relief)).mean() < 0.02


@pytest.mark.parametrize("size", [(1, 1), (3, 400), (900, 20)])
def test_any_shape_of_cut_out_has_a_relief(size):
    relief = np.array(relief_of(np.full((*size[::-1], 4), 200, np.uint8)))
    assert relief.shape[1] == ROWS
    assert np.isfinite(relief).all()


def test_the_light_that_a_cut_out_came_with_is_found():
    cutout = figure(colour=(120, 120, 120))
    cutout[..., :3] = cutout[..., :3] * np.linspace(0.6, 1.5, 60)[:, None]
    shading = relief_of(cutout).shading[25:65]
    assert shading[:, -10:].mean() > shading[:, :10].mean() + 0.15


@pytest.mark.parametrize("skin", [(70, 45, 35), (141, 85, 36), (198, 134, 66), (241, 194, 160)])
@pytest.mark.parametrize(("direction", "flip"), [(0, False), (180, False), (0, True)])
def test_the_sun_lights_its_own_side_and_skin_stays_skin(skin, direction, flip):
    lit, shaded = trunk(figure(colour=skin), direction, flip)[:: -1 if direction else 1]
    assert lit.sum() > 1.3 * shaded.sum()
    for colour in (lit, shaded):
        hue, saturation, _ = colorsys.rgb_to_hsv(*colour)
        assert hue == pytest.approx(colorsys.rgb_to_hsv(*skin)[0], abs=0.04)
        assert saturation == pytest.approx(colorsys.rgb_to_hsv(*skin)[1], abs=0.15)


def test_only_people_in_the_sun_get_a_relief():
    sunny, soft = (compose(scene(sun=sun), Brief(people=1), ListPool([candidate("a")])) for sun in (20, None))
    assert sunny.people[0].look.relief
    assert not soft.people[0].look.relief
