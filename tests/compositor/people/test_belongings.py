from types import SimpleNamespace

import numpy as np

from compositor.core.geometry import Box, size_of
from compositor.people.belongings import without_false_holes
from compositor.people.detection import with_belongings

GRASS = (40, 160, 40)
BODY = Box(60, 20, 120, 180)
HANDBAG = 31


def logits_of(box, size=(200, 200)):
    logits = np.full(size[::-1], -4, np.float32)
    box.crop(logits)[:] = 4
    return logits


def photo():
    image = np.full((200, 200, 3), GRASS, np.uint8)
    BODY.crop(image)[:] = (40, 40, 160)
    return image


class BoxFiller:
    """Stands in for SAM: every proposal is the box that it is asked about."""

    def look_at(self, image, side):
        self.size = size_of(image)

    def masks(self, box, points):
        return np.stack([logits_of(box, self.size)] * 3)


def test_a_hole_is_filled_unless_it_shows_the_background():
    bottle = Box(70, 50, 80, 80)
    under_the_arm = Box(100, 60, 112, 90)
    image = photo()
    bottle.crop(image)[:] = (230, 200, 200)
    under_the_arm.crop(image)[:] = GRASS
    logits = np.minimum(logits_of(BODY), -np.maximum(logits_of(bottle), logits_of(under_the_arm)))
    mended = without_false_holes(image, logits) > 0
    assert np.array_equal(mended, (logits_of(BODY) > 0) & (logits_of(under_the_arm) < 0))


def test_a_bag_joins_its_owner_without_a_seam_and_a_distant_one_does_not():
    bag = Box(122, 90, 160, 130)
    objects = np.array([[*bag, HANDBAG, 0.9], [5, 90, 30, 130, HANDBAG, 0.9]])
    scene = SimpleNamespace(size=(200, 200), objects=objects, networks=SimpleNamespace(sam=BoxFiller()))
    window = BODY.padded(10, 10)
    wider, logits = with_belongings(scene, photo(), window, window.crop(logits_of(BODY)))
    mask = np.zeros((200, 200), bool)
    wider.crop(mask)[:] = logits > 0
    assert Box.around(mask) == Box(60, 20, 160, 180)
    assert mask[110, 60:160].all()


def test_a_bag_that_sam_is_already_looking_at_costs_no_second_look():
    bag = Box(122, 90, 160, 130)
    window = BODY.padded(45, 10)
    sam = SimpleNamespace(masks=lambda box, _: np.stack([window.crop(logits_of(bag))] * 3))
    scene = SimpleNamespace(size=(200, 200), objects=np.array([[*bag, HANDBAG, 1]]), networks=SimpleNamespace(sam=sam))
    same, logits = with_belongings(scene, photo(), window, window.crop(logits_of(BODY)))
    assert same == window
    assert Box.around(logits > 0).width == bag.x1 - BODY.x0
