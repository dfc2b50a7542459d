import subprocess
import sys

import cv2
import numpy as np
import pytest

from compositor.people.foreground import cut_out


@pytest.mark.parametrize("rows", [80, 2999])
def test_the_old_background_leaves_the_edge_and_the_inside_is_untouched(rows):
    alpha = cv2.GaussianBlur(cv2.circle(np.zeros((rows, 61), np.uint8), (30, 40), 20, 255, -1), (0, 0), 0.8)
    coat = np.random.default_rng(0).normal((40, 40, 150), 3, (rows, 61, 3))
    share = alpha[..., None] / 255
    image = np.rint(share * coat + (1 - share) * (200, 240, 30)).astype(np.uint8)
    rgba = cut_out(image, alpha)
    edge = (alpha > 0) & (alpha < 255)
    before, after = ((share * np.abs(colours - coat))[edge].mean() for colours in (image, rgba[..., :3]))
    assert after < 0.15 * before
    assert np.array_equal(rgba[alpha == 255, :3], image[alpha == 255])
    assert np.array_equal(rgba[..., 3], alpha)
    assert not rgba[alpha == 0].any()


def test_starter_people_are_cut_out_without_compiling_anything():
    script = "import sys, compositor.who.starter; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
