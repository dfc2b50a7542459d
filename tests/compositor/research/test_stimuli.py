import numpy as np
import pytest

from compositor.core.geometry import Box
from compositor.people.cut import CutError
from compositor.research.stimuli import frame_of, whitened


def test_a_frame_follows_its_centre_but_stays_inside_the_photo():
    assert frame_of((400, 900)) == (0, 300, 400, 600)
    assert frame_of((400, 900), (10, 500)) == (0, 350, 400, 650)
    assert frame_of((400, 900), (10, 890)) == (0, 600, 400, 900)


def test_a_real_silhouette_is_solid_white_or_refused():
    pixels = np.zeros((60, 60, 3), np.uint8)
    logits = np.full((40, 40), -1.5, np.float32)
    logits[10:30, 10:30] = 1.5
    result = whitened(pixels, Box(10, 10, 50, 50), logits)
    assert (result[24:36, 24:36] == 255).all()
    assert not result[:16].any()
    with pytest.raises(CutError, match="no clear outline"):
        whitened(pixels, Box(10, 10, 50, 50), logits / 3)
