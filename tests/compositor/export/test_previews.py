"""JPEGs in tiles, and previews that take from an earlier one whatever has not changed."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from compositor.core.camera import Camera
from compositor.core.light import Light
from compositor.core.photo import Photo
from compositor.export.flat import encode, preview
from compositor.render.picture import Renderer
from tests.drawings import document, figure, person, saved

NOISE = np.random.default_rng(0).integers(0, 256, (603, 957, 3), np.uint8)
PHOTO = Photo(NOISE)
LIGHT = Light(direction=200, length=1.5, strength=0.6, reflection=0.4, reflection_by_hand=True)
BEFORE = document(
    *(person((x, 300), 60, cutout=str(x)) for x in (100, 115, 800)),
    width=957,
    height=603,
    light=LIGHT,
    camera=Camera(roll=8),
)


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content))).astype(int)


def drawn(picture, earlier=None, read=lambda _: figure()):
    return preview(picture, PHOTO, Renderer(read), earlier)


EARLIER = BEFORE, drawn(BEFORE)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (957, 603), (8 * 101, 130), (3, 603)])
def test_tiles_decode_as_an_ordinary_jpeg_does(width, height):
    part = NOISE[:height, :width]
    assert (pixels(encode(Photo(part), None, "jpg")) == pixels(saved(part, quality=93, subsampling=0))).all()


@settings(max_examples=6)
@given(st.floats(-50, 1000), st.floats(10, 700), st.floats(5, 150))
def test_a_patched_preview_is_the_one_that_is_drawn_whole(x, y, height):
    first, *others = BEFORE.people
    after = BEFORE.but(people=[first.but(foot=(x, y), height=height), *others])
    assert drawn(after, EARLIER) == drawn(after)


@pytest.mark.parametrize(
    "changes",
    [
        {"people": BEFORE.people[::-1]},
        {"people": BEFORE.people[1:]},
        {"people": []},
        {"style": "dark"},
        {"notes": ["a"]},
    ],
)
def test_so_it_is_after_any_other_change(changes):
    assert drawn(BEFORE.but(**changes), EARLIER) == drawn(BEFORE.but(**changes))


def test_only_those_near_a_change_are_drawn():
    first, *others = BEFORE.people
    read = set()
    drawn(BEFORE.but(people=[first.but(flip=True), *others]), EARLIER, lambda name: read.add(name) or figure())
    assert read == {"100", "115"}


@pytest.mark.parametrize("content", [saved(NOISE, quality=93, subsampling=0), EARLIER[1][:5000], b""], ids=len)
def test_a_preview_without_whole_tiles_is_not_used(content):
    assert drawn(BEFORE, (BEFORE, content)) == EARLIER[1]
