import numpy as np
import pytest
import torch

from compositor.core.coco import read_split
from compositor.core.geometry import Box, Transform
from compositor.core.outfit import GRID, Outfit, Part, decode_parts, encode_parts
from compositor.people import parsing
from compositor.render.clothes import dressed
from compositor.research.training import parser
from compositor.who.wardrobe import another_outfit
from tests.compositor.render.test_clothes import SKIN_TONES, doll


def test_the_parser_learns_and_runs_as_it_was_trained():
    truth = np.repeat(np.arange(4, dtype=np.uint8), 49)[:, None].repeat(98, 1)
    features = np.eye(8, dtype=np.float32)[truth[::7, ::7]]
    with torch.enable_grad():
        tensors = parser.fit(features[None], truth[None], epochs=60)
    assert (parsing.logits(features, tensors).argmax(-1) == truth).mean() > 0.95


def test_real_faces_keep_their_colour_while_shirts_and_trousers_change(shared, networks):
    faces, shirts, trousers = [], [], []
    people = [(photo, one) for photo in read_split(shared / "coco", "val") for one in photo.people if one.outlined]
    facing = [
        (photo, one) for photo, one in people if one.is_upright and one.box.height > 150 and one.keypoints[0, 2] == 2
    ]
    for photo, person in facing[:8]:
        box = Box.around(mask := photo.mask(person))
        rgba = np.dstack([box.crop(photo.pixels()), box.crop(mask) * np.uint8(255)])
        parts = parsing.parse(networks, rgba)
        changed = (dressed(rgba, Outfit(parts=parts, upper=(0, 1, 0), lower=(1, 0, 1))) != rgba).any(-1)
        nose_x, nose_y = (person.keypoints[0, :2] - box[:2]).astype(int)
        faces.append(changed[nose_y, nose_x])
        for found, joints in ((shirts, [5, 6, 11, 12]), (trousers, [11, 11, 11, 13])):
            x, y = Transform.into(box, GRID).point(person.keypoints[joints, :2].mean(0))
            found.append(decode_parts(parts)[int(y), int(x)])
    assert faces == [False] * 8
    # Two of them hold a bare arm across that point.
    assert (shirts.count(Part.UPPER), shirts.count(Part.SKIN)) in {(6, 2), (7, 1), (8, 0)}
    # A coat and a tennis dress cover the hips of two, and one man's trousers are taken for his shirt in the dark.
    assert trousers.count(Part.LOWER) >= 5


def test_a_patch_of_shirt_on_a_shin_becomes_trousers():
    whole = decode_parts(doll(SKIN_TONES[0])[2])
    found = whole.copy()
    found[160:175, 10:40] = Part.UPPER
    found[45:55, 10:20] = Part.LOWER
    parsing._join_strays(found)
    assert np.array_equal(found, whole)


@pytest.mark.parametrize("skin", SKIN_TONES)
def test_each_outfit_drawn_differs_from_the_rest_and_from_skin(skin):
    rgba, _, parts = doll(skin)
    worn = []
    for seed in range(3):
        worn.append(outfit := another_outfit(parts, rgba, np.random.default_rng(seed), worn))
        assert outfit == another_outfit(parts, rgba, np.random.default_rng(seed), worn[:-1])
    colours = np.array([np.divide(skin, 255), np.divide((60, 110, 160), 255), *(outfit.upper for outfit in worn)])
    apart = np.linalg.norm(colours[2:, None] - colours, axis=-1)
    assert np.sort(apart)[:, 1].min() > 0.1


def test_a_suit_stays_a_suit_and_the_unparsed_get_no_outfit():
    rgba, _, parts = doll(SKIN_TONES[1], shirt=(90, 130, 90))
    outfit = another_outfit(parts, rgba, np.random.default_rng(0))
    assert outfit.upper == outfit.lower is not None
    for nothing in ("", encode_parts(np.full(GRID[::-1], Part.SKIN))):
        assert another_outfit(nothing, rgba, np.random.default_rng(0)) is None
