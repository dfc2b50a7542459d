import base64
import zlib

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from compositor.core.geometry import Box
from compositor.core.outfit import GRID, Outfit, Part, decode_parts, encode_parts, garments_in, moved_parts
from compositor.render.clothes import dressed
from compositor.render.colour import luma

SKIN_TONES = [(246, 222, 205), (226, 180, 150), (190, 135, 100), (140, 90, 60), (90, 58, 42), (50, 36, 30)]
RED = (0.7, 0.1, 0.1)


def doll(skin, shirt=(60, 110, 160), height=800):
    """A cut-out with folds in its shirt and a hand in front of it, and the true part of each pixel."""
    true = np.zeros((800, 300), np.uint8)
    true[:50] = Part.HAIR
    true[50:131] = Part.SKIN
    true[131:421] = Part.UPPER
    true[421:750] = Part.LOWER
    cv2.circle(true, (150, 300), 31, int(Part.SKIN), -1)
    true = cv2.resize(true, (height * 3 // 8, height), interpolation=cv2.INTER_NEAREST_EXACT)
    rgb = np.array([(240, 240, 240), skin, (120, 70, 20), shirt, (90, 130, 90)], float)[true]
    folds = 1 + 0.15 * np.sin(np.linspace(0, 20, true.shape[1]))
    rgb = np.where(true[..., None] == Part.UPPER, rgb * folds[:, None], rgb)
    rgba = np.dstack([rgb.clip(0, 255), np.full(true.shape, 255)]).astype(np.uint8)
    return rgba, true, encode_parts(cv2.resize(true, GRID, interpolation=cv2.INTER_NEAREST_EXACT))


@pytest.mark.parametrize("height", [120, 800])
@pytest.mark.parametrize("skin", SKIN_TONES)
def test_only_the_chosen_garment_changes(skin, height):
    rgba, true, parts = doll(skin, height=height)
    new = dressed(rgba, Outfit(parts=parts, upper=RED))
    assert np.array_equal(new[true != Part.UPPER], rgba[true != Part.UPPER])
    assert np.array_equal(new[..., 3], rgba[..., 3])
    shirt = new[true == Part.UPPER].astype(int)
    assert np.median(shirt[:, :3], 0) == pytest.approx(np.multiply(RED, 255), abs=4)
    assert (shirt[:, 0] > shirt[:, 2]).mean() > 0.995


@pytest.mark.parametrize("shirt", [(30, 30, 34), (60, 110, 160), (215, 215, 215)])
@pytest.mark.parametrize("dye", [RED, (0.08, 0.08, 0.1), (0.85, 0.85, 0.8)])
def test_folds_stay(shirt, dye):
    rgba, _, parts = doll(SKIN_TONES[2], shirt)
    old, new = (luma(picture[200, :, :3]) for picture in (rgba, dressed(rgba, Outfit(parts=parts, upper=dye))))
    assert np.corrcoef(old, new)[0, 1] > 0.9
    assert np.ptp(new) > 0.08 * new.mean()


def test_nothing_changes_without_colours_or_parts():
    rgba, _, parts = doll(SKIN_TONES[0])
    for outfit in (None, Outfit(parts=parts), Outfit(parts="", upper=RED, lower=RED)):
        assert np.array_equal(dressed(rgba, outfit), rgba)
    assert (garments_in(parts), garments_in("")) == (["upper", "lower"], [])


def test_parts_keep_their_place_in_the_photo_when_the_box_changes():
    parts = doll(SKIN_TONES[0])[2]
    moved = decode_parts(moved_parts(parts, Box(0, 0, 98, 196), Box(0, 20, 98, 216)))
    assert np.array_equal(moved[:-20], decode_parts(parts)[20:])
    assert not moved[-20:].any()


@pytest.mark.parametrize("content", [b"", bytes(10**7), bytes([9]) * 98 * 196], ids=["empty", "bomb", "no such part"])
def test_a_damaged_map_is_refused(content):
    for parts in (base64.b64encode(zlib.compress(content)).decode(), "é", "abcd"):
        with pytest.raises(ValidationError):
            Outfit(parts=parts)
