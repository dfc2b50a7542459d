from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from compositor.core.geometry import Box
from tests import drawings


@pytest.mark.slow
def test_another_threads_image_does_not_replace_this_ones(networks):
    sam = networks.sam
    sam.look_at(drawings.lawn(200, 160), 224)
    before = sam.masks(Box(40, 40, 120, 140), np.empty((0, 2)))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(sam.look_at, drawings.lawn(90, 120), 224).result()
    assert np.array_equal(sam.masks(Box(40, 40, 120, 140), np.empty((0, 2))), before)
