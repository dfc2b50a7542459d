import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.geometry import Box
from compositor.correspondence.inpaint import inpaint
from compositor.editing.removal import erase, shadow_of
from tests import staging


def mask(box, size=staging.SIZE):
    inside = np.zeros(size[::-1], bool)
    box.crop(inside)[:] = True
    return inside


@given(st.integers(0, 2**31), st.integers(2, 90), st.integers(2, 90))
def test_only_the_hole_changes_and_nothing_of_it_is_left(seed, width, height):
    random = np.random.default_rng(seed)
    image = random.integers(0, 256, (height, width, 3), np.uint8)
    hole = mask(Box.from_xywh(*random.uniform(0, 1, 4) * (width, height, width, height)), (width, height))
    filled = inpaint(image, hole)
    assert (filled[~hole] == image[~hole]).all()
    assert (inpaint(np.where(hole[..., None], ~image, image), hole) == filled).all()


def test_ground_is_filled_from_ground_and_never_from_a_person():
    random, gone, other = np.random.default_rng(0), Box(300, 100, 360, 400), Box(362, 120, 420, 410)
    pixels = random.integers(-12, 12, (480, 640, 3)) + np.where(
        np.arange(480)[:, None, None] < 176, (60, 60, 200), (60, 160, 60)
    )
    gone.crop(pixels)[:] = other.crop(pixels)[:] = 250, 20, 20
    scene = staging.scene(people=[gone, other], pixels=(pixels := pixels.astype(np.uint8)))
    window, filled = erase(scene, pixels, mask(gone))
    window.crop(pixels)[:] = filled
    assert np.percentile(gone.crop(pixels)[..., 0], 99) < 90
    assert np.abs(pixels[110:165, 300:355] - np.array([60, 60, 200])).mean() < 12
    assert np.abs(pixels[190:395, 300:355] - np.array([60, 160, 60])).mean() < 12


def test_a_shadow_that_joins_the_feet_goes_too_and_no_other():
    body, own, other = Box(300, 200, 350, 400), Box(340, 385, 480, 402), Box(60, 420, 200, 440)
    pixels = np.full((480, 640, 3), 170, np.uint8)
    own.crop(pixels)[:] = other.crop(pixels)[:] = body.crop(pixels)[:] = 70
    shadow = shadow_of(staging.scene(people=[body], pixels=pixels), mask(body))
    assert (shadow | mask(body))[mask(own)].all()
    assert not other.crop(shadow).any()
