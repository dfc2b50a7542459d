import io

import numpy as np
import pytest
from PIL import Image

from compositor.core.geometry import Box, resize
from compositor.people.regions import Region
from tests.drawings import dressed, lawn, saved

PLACE = Box(400, 200, 530, 458)


def photo_of(seed):
    photo = Image.fromarray(lawn())
    person = Image.open(io.BytesIO(dressed(seed)))
    photo.paste(person, PLACE[:2], person)
    return np.asarray(photo)


def test_a_person_is_found_in_copies_of_their_photo_and_not_in_another_of_the_same_view():
    photo = photo_of(1)
    region = Region.of(photo, PLACE)
    resaved = np.asarray(Image.open(io.BytesIO(saved(resize(photo, (333, 250)), quality=40))))
    assert region.find(resaved, same_colour=True) == pytest.approx(np.divide(PLACE, (640, 480) * 2))
    assert region.find(resaved[:, ::-1], same_colour=True).x0 == pytest.approx(1 - 530 / 640)
    assert region.find(photo // 2, same_colour=False)
    assert region.find(photo // 2, same_colour=True) is None
    assert region.find(photo_of(2), same_colour=False) is None


@pytest.mark.parametrize("box", [(0, 0, 0, 0), (1, 1, 1, 1), (0.9, 0.9, 0.1, 0.1), (0, 0, 1, 1)])
@pytest.mark.parametrize("size", [(1, 1), (2000, 3)])
def test_any_region_can_be_looked_for_in_any_photo(box, size):
    region = Region(box=box, hash="1" * 256, colour=(0, 0, 0))
    assert region.find(np.zeros((*size, 3), np.uint8), same_colour=False) is None
