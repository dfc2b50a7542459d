import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.geometry import Box
from compositor.core.masks import Mask
from compositor.core.photo import Photo
from compositor.export import coco
from compositor.export.flat import ExportSource
from compositor.render.picture import Renderer
from tests import drawings


@given(st.integers(0, 2**32), st.sampled_from([0, 0.5, 0.9, 1]), st.tuples(*[st.integers(0, 2)] * 4))
def test_a_window_is_encoded_as_its_whole_picture_would_be(seed, density, margins):
    left, top, right, bottom = margins
    window = Box(left, top, 7 - right, 6 - bottom)
    whole = np.zeros((6, 7), bool)
    window.crop(whole)[:] = np.random.default_rng(seed).random(window.crop(whole).shape) < density
    assert coco.run_lengths(window.crop(whole), window, (7, 6)) == {"size": [6, 7], "counts": Mask.of(whole).counts}


def test_each_of_more_than_255_people_has_a_mask_of_their_own():
    feet = [(5 + 10 * (number % 30), 20 + 20 * (number // 30)) for number in range(300)]
    document = drawings.document(*(drawings.person(foot, 16) for foot in feet))
    photo = Photo(np.zeros((200, 300, 3), np.uint8))
    source = ExportSource(document, photo, Renderer(lambda _: drawings.figure()), "crowd.jpg")
    boxes = [Box.from_xywh(*one["bbox"]) for one in json.loads(coco.annotate(source))["annotations"]]
    assert [box.foot for box in boxes] == feet
