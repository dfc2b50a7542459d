import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.geometry import Box, Transform, shrink, size_with_area

sizes = st.tuples(st.integers(1, 3000), st.integers(1, 3000))
boxes = st.builds(Box.from_xywh, st.floats(-500, 500), st.floats(-500, 500), st.floats(1, 500), st.floats(1, 500))


@given(boxes, boxes)
def test_iou_is_symmetric_and_bounded(a, b):
    assert a.iou(b) == pytest.approx(b.iou(a))
    assert 0 <= a.iou(b) <= 1 + 1e-9
    assert a.iou(a) == pytest.approx(1)


@given(boxes, sizes, sizes)
def test_a_transform_is_undone_by_its_inverse(box, source, target):
    for transform in (Transform.between(source, target), Transform.to_square(source, 480), Transform.into(box, target)):
        assert transform.inverse.box(transform.box(box)) == pytest.approx(box, abs=1e-6)


@given(sizes)
def test_a_picture_sits_in_the_middle_of_its_square(size):
    inside = Transform.to_square(size, 1).box(Box(0, 0, *size))
    assert inside.centre == pytest.approx((0.5, 0.5))
    assert max(inside.width, inside.height) == pytest.approx(1)


@given(boxes)
def test_a_crop_never_wraps_around_the_picture(box):
    picture = np.zeros((120, 200))
    assert box.crop(picture).size == box.snapped((200, 120)).area
    assert box.crop(picture).size >= box.overlap(Box(0, 0, 200, 120)) - 1e-6


@given(sizes)
def test_any_shape_gets_a_grid_of_whole_patches_and_bounded_area(size):
    width, height = size_with_area(size, 200_000, 14)
    assert width % 14 == height % 14 == 0
    assert 160_000 < width * height < 240_000


def test_shrinking_never_enlarges_or_empties():
    assert shrink(np.zeros((10, 20, 3), np.uint8), 100).shape == (10, 20, 3)
    assert shrink(np.zeros((1, 5000, 3), np.uint8), 100).shape == (1, 100, 3)
