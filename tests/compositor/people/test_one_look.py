"""A person in a tight box costs one look by SAM. Any doubt goes to the ranker."""

from types import SimpleNamespace

import numpy as np
import pytest

from compositor.core.geometry import Box, Transform, size_of
from compositor.core.photo import read_srgb
from compositor.people import detection
from compositor.people.refine import QUICK, SHARP, from_box

BODY = Box(90, 40, 130, 160)
IMAGE = np.zeros((200, 220, 3), np.uint8)
BODY.crop(IMAGE)[:] = 255


class BrightnessSam:
    """Proposes whatever is bright, with logits of this size."""

    def __init__(self, sureness):
        self.sureness, self.looks = sureness, 0

    def look_at(self, image, side):
        self.bright = image[..., 0] > 127
        self.looks += 1

    def person(self, box):
        return np.where(self.bright, self.sureness, -self.sureness).astype(np.float32)

    def masks(self, box, points):
        return np.stack([self.person(box)] * 3)


@pytest.mark.parametrize(
    ("box", "sureness", "looks"),
    [(BODY, 4, 1), (BODY, 0.5, 2), (BODY._replace(y1=100), 4, 2), (Box(0, 0, 9, 20), 4, 2)],
)
def test_only_a_stable_mask_that_fills_the_box_spares_the_ranker(monkeypatch, box, sureness, looks):
    monkeypatch.setattr(detection, "ranked_mask", lambda *_: IMAGE[..., 0] > 0)
    sam = BrightnessSam(sureness)
    window, logits = detection.outline(SimpleNamespace(sam=sam), IMAGE, box)
    assert sam.looks == looks
    assert (logits > 0).sum() == BODY.area
    assert ((logits > 0) == (window.crop(IMAGE)[..., 0] > 0)).all()


@pytest.mark.slow
@pytest.mark.parametrize("side", [QUICK, SHARP])
def test_one_look_outlines_a_real_person(networks, walker, side):
    true = Box(54, 144, 192, 503)
    window, logits = from_box(networks.sam, read_srgb(walker[0]), true, side)
    assert Transform.into(window, size_of(logits)).box(true).iou(Box.around(logits > 0)) > 0.9
