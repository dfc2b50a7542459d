import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from compositor.core.geometry import Box
from compositor.correspondence.inpaint import inpaint
from compositor.editing.context import EditError
from compositor.editing.removal import erase, shadow_of
from tests import drawings, staging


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


def test_a_huge_hole_gets_the_pictures_own_fine_grain(monkeypatch):
    monkeypatch.setattr("compositor.correspondence.inpaint._HUGE", 2000)
    image = np.random.default_rng(0).normal((60, 160, 60), 8, (301, 403, 3)).astype(np.uint8)
    hole, other = (mask(box, (403, 301)) for box in (Box(151, 90, 252, 301), Box(255, 0, 403, 301)))
    image[hole | other] = 250, 20, 20
    filled = inpaint(image, hole, -other.astype(int))
    assert (filled[~hole] == image[~hole]).all()
    assert filled[hole, 0].max() < 110
    assert filled[hole, 1].std() > 0.8 * image[~hole & ~other, 1].std()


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


@pytest.mark.parametrize("height", [120, 216, 300])
def test_a_replacement_has_the_real_persons_height_whatever_the_plane_says(editing, height):
    body = Box.standing((300, 400), 40, height)
    (person,) = editing([body]).apply({"op": "erase", "point": body.centre, "replace": True}).people
    assert person.height == pytest.approx(height)
    assert person.foot == pytest.approx(body.foot)


def test_someone_who_sits_is_replaced_by_a_standing_adult(editing):
    body = Box.standing((300, 400), 90, 100)
    document = editing([body]).apply({"op": "erase", "point": body.centre, "replace": True})
    assert document.people[0].height == pytest.approx(document.plane.height_at(400), rel=0.02)


def test_an_erased_person_is_not_cast_again_from_the_pool(editing):
    body = Box(300, 240, 360, 400)
    cutout = np.asarray(Image.open(io.BytesIO(drawings.dressed(1, (60, 160)))))[9:-9, 20:-20].copy()
    cutout[..., :3] = cv2.GaussianBlur(cutout[..., :3], (0, 0), 4)
    pixels = staging.scene().view.copy()
    np.copyto(body.crop(pixels), cutout[..., :3], where=cutout[..., 3:] > 127)
    session = editing([body], pixels, pool_size=2)
    session.pool.pictures["0"] = cutout
    # The other fits so badly that they are cast only as a last resort.
    session.pool[1] = staging.candidate("1", monochrome=True)

    def cast(edit):
        return [person.segment for person in session.apply(edit).people]

    assert cast({"op": "erase", "point": body.centre, "replace": True}) == ["1"]
    assert cast({"op": "shuffle", "people": 2}) == ["1"]
    with pytest.raises(EditError, match="nobody else"):
        cast({"op": "add", "foot": (100, 400)})
    assert cast({"op": "add", "foot": (100, 400), "segment": "0"}) == ["1", "0"]


def test_a_stroke_cleans_what_it_covers_and_nothing_else(editing):
    plain = staging.scene().view
    pixels = plain.copy()
    left, other = Box(200, 395, 260, 405), Box(400, 395, 460, 405)
    left.crop(pixels)[:] = other.crop(pixels)[:] = 20
    session = editing(pixels=pixels)
    session.apply({"op": "clean", "points": [(200, 400), (260, 400)], "radius": 10})
    cleaned = session.picture()
    assert np.abs(left.crop(cleaned).astype(int) - left.crop(plain)).max() < 4
    assert not (cleaned != pixels).any(-1)[~mask(left.padded(12, 7))].any()


@pytest.mark.parametrize(("point", "radius", "message"), [((-50, 400), 10, "outside"), ((320, 240), 300, "25%")])
def test_a_stroke_that_misses_the_photo_or_covers_much_of_it_is_refused(editing, point, radius, message):
    with pytest.raises(EditError, match=message):
        editing().apply({"op": "clean", "points": [point], "radius": radius})
