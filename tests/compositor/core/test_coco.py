import pytest

from compositor.core.coco import CocoError, read_split
from compositor.core.geometry import Box
from compositor.research.training.strips import free_strips

CLEAR = (1, 40, 100, 50, 120)


def test_the_three_filters_of_the_paper(write_coco):
    photos = [[CLEAR], [(1, 17, 100, 50, 120)], [(1, 40, 100, 24, 100)], [CLEAR, (3, 40, 150, 70, 70)]]
    kept = [len(photo.unobstructed_people()) for photo in read_split(write_coco("train2017", photos), "train")]
    assert kept == [1, 0, 0, 0]


def test_a_strip_holds_nobody_and_is_wide_enough(write_coco):
    (photo,) = read_split(write_coco("val", [[CLEAR, (1, 70, 100, 50, 120)]]), "val")
    assert free_strips(photo) == [Box(120, 0, 320, 240)]
    assert photo.people[0].is_upright
    assert Box.around(photo.mask(photo.people[0])) == photo.people[0].box


def test_a_folder_that_is_not_coco_is_named(tmp_path):
    with pytest.raises(CocoError, match="instances_train2017"):
        read_split(tmp_path, "train")


def test_the_filters_keep_as_many_as_the_subset_says(shared):
    assert sum(len(photo.unobstructed_people()) for photo in read_split(shared / "coco", "val")) == 258
