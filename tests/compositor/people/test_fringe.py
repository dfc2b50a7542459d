import io

import cv2
import numpy as np
import pytest
from PIL import Image

from compositor.core.geometry import Box
from compositor.people import cut
from compositor.people.fringe import defringed
from tests.drawings import dressed, figure


def clean(blur):
    rgba = np.array(Image.open(io.BytesIO(dressed(1, (180, 480)))))
    colour = cv2.copyMakeBorder(rgba[9:-9, 20:-20, :3], 9, 9, 20, 20, cv2.BORDER_REPLICATE)
    return np.dstack([colour, cv2.GaussianBlur(rgba[..., 3], (0, 0), blur)])


def edge_error(rgba, truth):
    """In levels, as it shows in a picture: each pixel's error counts by its alpha."""
    alpha = truth[..., 3] / 255
    edge = (alpha > 0) & (cv2.erode(truth[..., 3], np.ones((3, 3))) < 255)
    return np.average(np.abs(rgba[..., :3].astype(int) - truth[..., :3]).mean(-1)[edge], weights=alpha[edge])


def blended(rgba, background):
    alpha = rgba[..., 3:] / 255
    return np.rint(alpha * rgba[..., :3] + (1 - alpha) * background).astype(np.uint8)


@pytest.mark.parametrize("background", [0, 255, (0, 255, 0)])
@pytest.mark.parametrize("blur", [0.7, 2])
def test_a_soft_fringe_is_unmixed(background, blur):
    truth = clean(blur)
    fringed = np.dstack([blended(truth, np.array(background)), truth[..., 3]])
    result = defringed(fringed)
    assert (result[..., 3] == truth[..., 3]).all()
    assert edge_error(result, truth) < edge_error(fringed, truth) / 4


@pytest.mark.parametrize("background", [0, 255])
def test_a_hard_fringe_takes_the_colour_from_inside(background):
    soft = clean(0.5)
    alpha = np.where(soft[..., 3] > 127, 255, 0).astype(np.uint8)
    truth = np.dstack([soft[..., :3], alpha])
    outline = (alpha > 0) & (cv2.erode(alpha, np.ones((3, 3))) == 0)
    fringed = truth.copy()
    fringed[outline, :3] = (truth[outline, :3].astype(int) + background) // 2
    assert edge_error(defringed(fringed), truth) < edge_error(fringed, truth) / 4


@pytest.mark.parametrize("blur", [0.7, 2])
def test_a_clean_edge_is_left_alone(blur):
    truth = clean(blur)
    assert (defringed(truth) == truth).all()


def test_shrinking_a_huge_cut_out_does_not_darken_its_edge(monkeypatch):
    monkeypatch.setattr(cut, "MAX_SIDE", 70)
    rgba = cut.Cut.trimmed(Box(0, 0, 60, 160), figure(colour=(200, 200, 200))).rgba
    assert len(rgba) == 70
    assert rgba[rgba[..., 3] > 40, :3].min() > 190
