import json

import pytest

from compositor.core.coco import CocoError, read_captions, read_set, read_split
from compositor.core.geometry import Box
from compositor.core.licences import Licence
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


def write_set(folder, images):
    """Each image is an id, the same id as its annotation spells it, and a file name."""
    data = {
        "images": [{"id": id, "file_name": name, "width": 9, "height": 9, "license": "by"} for id, _, name in images],
        "annotations": [
            {"image_id": id, "category_id": "p", "bbox": [x, 0, 1, 1], "caption": name}
            for x, (_, id, name) in enumerate(images)
        ],
        "categories": [{"id": "p", "name": "person"}],
        "licenses": [{"id": "by", "url": Licence.BY.url}],
    }
    for kind in ("captions", "instances"):
        (folder / f"{kind}.json").write_text(json.dumps(data))
    return folder / "instances.json"


def test_ids_may_be_names_and_paths_may_come_from_windows(tmp_path):
    images = [(7, "7", "a.jpg"), ("12_3", "12_3", "day\\b.jpg"), ("1_23", "1_23", "C:\\work\\c.jpg")]
    file = write_set(tmp_path, images)
    photos = read_set(file, tmp_path)
    assert [photo.path for photo in photos] == [tmp_path / name for name in ("a.jpg", "day/b.jpg", "c.jpg")]
    assert [[person.box.x0 for person in photo.people] for photo in photos] == [[0], [1], [2]]
    assert [read_captions(file)[photo.id].strip() for photo in photos] == [name for *_, name in images]
    assert (photos[0].id, photos[2].licence) == (7, Licence.BY)


def test_two_photos_with_one_id_are_refused(tmp_path):
    with pytest.raises(CocoError, match=r"both a\.jpg and b\.jpg"):
        read_set(write_set(tmp_path, [(1, 1, "a.jpg"), ("1", 1, "b.jpg")]), tmp_path)


def test_a_folder_that_is_not_coco_is_named(tmp_path):
    with pytest.raises(CocoError, match="instances_train2017"):
        read_split(tmp_path, "train")


def test_the_filters_keep_as_many_as_the_subset_says(shared):
    assert sum(len(photo.unobstructed_people()) for photo in read_split(shared / "coco", "val")) == 258
