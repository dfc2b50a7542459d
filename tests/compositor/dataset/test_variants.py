"""Pictures and their labels, on scenes whose analysis is known."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pycocotools import mask as rle

from compositor.core.document import Occluder
from compositor.core.geometry import Box
from compositor.core.masks import Mask
from compositor.core.photo import Photo, PhotoError
from compositor.dataset import yolo
from compositor.dataset.background import Background
from compositor.dataset.footholds import footholds
from compositor.dataset.labels import Given, Label, UserLabels
from compositor.dataset.obstacles import obstacle_outlines
from compositor.dataset.recipe import DatasetError, checked_recipe
from compositor.dataset.variants import variant
from compositor.who.descriptors import DINO
from compositor.who.memory import Member, MemoryPool
from tests import drawings, staging

KEYS = tuple(f"person-{number:02}" for number in range(40))
POOL = MemoryPool(
    [Member(staging.candidate(key, pose=("standing", "walking")[n % 2]), 640) for n, key in enumerate(KEYS)],
    lambda _: dict(zip(KEYS, np.random.default_rng(0).normal(size=(40, DINO.length)).astype(np.float16), strict=True)),
    lambda _: drawings.figure(),
)
CRATE = Box(224, 256, 416, 400)
SOMEONE = Box(300, 190, 340, 300)


def background(*regions, real=(), given=None, outlined=(), **recipe):
    pixels = np.full((480, 640, 3), 140, np.uint8)
    pixels[:100, :320] = 60, 120, 230
    pixels[:100, 320:] = np.linspace((0, 120, 0), (60, 250, 60), 320)
    scene = staging.scene(("pavement", staging.EVERYTHING_BELOW), *regions, people=real, pixels=pixels)
    scene.patches[:] = 1
    masks = [filled(box) for box in outlined]
    scene.once("outlines", "2", lambda: {"counts": np.array([Mask.of(mask).counts for mask in masks], str)})
    return Background(Photo(scene.view), scene, given or Given(), checked_recipe(**recipe))


def filled(box):
    mask = np.zeros((480, 640), bool)
    box.crop(mask)[:] = True
    return mask


def variants(background, count=8):
    return [variant(background, POOL, KEYS, "ab", number) for number in range(count)]


def added(made):
    return [one for one in made.record.annotations if "segment" in one]


def mask_in(annotation):
    return rle.decode(annotation["segmentation"]) > 0


def test_counts_and_people_vary_and_masks_are_the_painted_pixels():
    plain = background()
    made = variants(plain, 16)
    assert len({len(added(one)) for one in made}) >= 4
    assert all(len(added(one)) == one.record.asked for one in made)
    assert len({person["segment"] for one in made for person in added(one)}) >= 22
    assert variants(plain, 1)[0].record == made[0].record
    for one in made:
        masks = np.array([mask_in(person) for person in added(one)])
        red = one.picture.pixels[..., 0].astype(int) - one.picture.pixels[..., 1] > 10
        assert masks.sum(0).max() == 1
        assert (masks.any(0) & red).sum() / (masks.any(0) | red).sum() > 0.85
        for person, mask in zip(added(one), masks, strict=True):
            assert Box.around(mask) == Box.from_xywh(*person["bbox"])
            _, top, _, height = person["full_bbox"]
            assert height == pytest.approx(staging.SLOPE * (top + height - staging.HORIZON), rel=0.05)


@pytest.mark.parametrize("name", ["occlusion", "overlap", "truncation"])
def test_each_hard_case_lies_in_its_range_as_measured_from_the_masks(name):
    ranges = {"occlusion": 0, "overlap": 0, "truncation": 0, name: (0.25, 0.5)}
    made = variants(background(("obstacle", CRATE), outlined=[CRATE], people=3, size=(0.2, 0.8), **ranges), 5)
    solid = (drawings.figure()[..., 3] > 127).mean()
    hidden = []
    for one in made:
        shares = sorted(person[name] for person in added(one))
        hidden += shares[1:] if name == "overlap" else shares
        for person in added(one):
            box = Box.from_xywh(*person["full_bbox"])
            assert 0.2 <= box.height / 480 <= 0.8
            assert person["visible"] + person[name] == pytest.approx(1, abs=0.002)
            assert mask_in(person).sum() / (solid * box.area) == pytest.approx(person["visible"], abs=0.05)
            assert box.y1 > CRATE.y1 or not CRATE.padded(-1, -1).crop(mask_in(person)).any()
    assert len(hidden) >= 9
    assert 0.25 <= min(hidden) < max(hidden) <= 0.5


def test_an_obstacle_that_the_detector_does_not_know_is_outlined():
    scene = staging.scene(("pavement", staging.EVERYTHING_BELOW), ("obstacle", CRATE))
    logits = np.where([filled(box) for box in (CRATE.grown(0.5), CRATE, staging.EVERYTHING_BELOW)], 9, -9)

    def propose(_, points):
        assert filled(CRATE)[int(points[0, 0, 1]), int(points[0, 0, 0])]
        return logits[None, :, ::4, ::4].astype(np.float32), np.ones((1, 3))

    scene.networks.sam = SimpleNamespace(propose=propose)
    assert [Box.around(mask) for mask in obstacle_outlines(scene, [])] == [CRATE]
    assert obstacle_outlines(scene, [filled(CRATE)]) == []


def test_nobody_stands_where_only_their_head_would_be_hidden():
    sign = Box(100, 120, 540, 200)
    plain = background()
    hidden = np.where(filled(sign), np.float32(470), 0)
    recipe = checked_recipe(size=(0.3, 0.8))
    places = footholds(plain.ground_map, [Occluder(id=1, mask=Mask.of(filled(sign)), base=470)], hidden, [], recipe)
    assert len(places.x) > 100
    assert places.occlusion.max() < 0.15


def test_nobody_is_painted_over_a_nearer_thing_that_has_no_outline():
    made = variants(background(("obstacle", CRATE), real=[SOMEONE], size=(0.1, 0.5)), 12)
    behind = [person for one in made for person in added(one) if sum(person["full_bbox"][1::2]) < CRATE.y1 - 8]
    assert len(behind) > 15
    assert max(CRATE.crop(mask_in(person)).sum() / person["area"] for person in behind) < 0.1


def test_a_size_that_the_ground_cannot_give_adds_nobody():
    (made,) = variants(background(size=(1.8, 2)), 1)
    assert made.record.asked > len(added(made)) == 0


def test_the_filters_decide_who_is_cast():
    made = variants(background(cast={"pose": ("walking",)}), 3)
    assert {person["tags"]["pose"] for one in made for person in added(one)} == {"walking"}


def test_someone_already_there_is_a_region_to_ignore_less_whoever_stands_in_front():
    regions = []
    for one in variants(background(real=[SOMEONE], size=(0.3, 0.6), overlap=(0, 0.6)), 10):
        (region,) = [annotation for annotation in one.record.annotations if annotation["iscrowd"]]
        in_front = np.any([mask_in(person) for person in added(one)], 0)
        assert np.array_equal(mask_in(region), filled(SOMEONE) & ~in_front)
        assert len(yolo.labels(one.record, [{"id": 1}]).splitlines()) == len(added(one)) + 1
        regions.append(region["area"])
    assert min(regions) < max(regions) == SOMEONE.area


def test_a_label_is_cut_only_where_it_is_hidden():
    outline = [[100, 100, 200, 100, 200, 300, 100, 300]]
    joints = [150, 120, 2, 150, 280, 2, 0, 0, 0]
    annotation = {"bbox": [99.5, 99.5, 101, 201], "area": 20_000, "segmentation": outline, "keypoints": joints, "a": 1}
    label = Label.of(annotation, (640, 480))
    assert label.behind(filled(Box(300, 0, 400, 400))) == annotation
    assert label.behind(filled(Box(90, 90, 210, 310))) is None

    cut = label.behind(filled(Box(0, 250, 400, 400)))
    assert (cut["bbox"], cut["area"], cut["visible"], cut["a"]) == ([99.5, 99.5, 101, 150.5], 15_000, 0.75, 1)
    assert cut["keypoints"] == [150, 120, 2, 150, 280, 1, 0, 0, 0]
    assert np.array_equal(mask_in(cut), filled(Box(100, 100, 200, 250)))

    only_a_box = Label.of({"bbox": [100, 100, 100, 200], "area": 8000, "segmentation": []}, (640, 480))
    cut = only_a_box.behind(filled(Box(150, 0, 400, 400)))
    assert (cut["bbox"], cut["area"], cut["segmentation"]) == ([100, 100, 50, 200], 4000, [])


def written(tmp_path, categories, **changes):
    content = {
        "images": [{"id": "7", "file_name": "day\\a.jpg", "width": 640, "height": 480}],
        "annotations": [{"id": 5, "image_id": 7, "category_id": categories[0]["id"], "bbox": [300, 190, 40, 110]}],
        "categories": categories,
    }
    (tmp_path / "labels.json").write_text(json.dumps(content | changes))
    return tmp_path / "labels.json"


@pytest.mark.parametrize(
    ("category", "photo", "person", "kinds"),
    [
        ({"id": 3, "name": "Person"}, "a.jpg", 3, [(3, 0)]),
        ({"id": 3, "name": "Person"}, "unlisted.jpg", 3, [(3, 1)]),
        ({"id": 1, "name": "cone"}, "a.jpg", 2, [(1, 0), (2, 1)]),
        ({"id": "cone", "name": "cone"}, "a.jpg", 2, [(1, 0), (2, 1)]),
    ],
)
def test_people_are_detected_unless_the_users_labels_cover_them(category, photo, person, kinds, tmp_path):
    given = UserLabels(written(tmp_path, [category])).of(Path(photo))
    labels = background(real=[SOMEONE], given=given).labels
    assert given.person == person
    assert [(label.annotation["category_id"], label.annotation["iscrowd"]) for label in labels] == kinds


def test_labels_that_do_not_fit_are_refused(tmp_path):
    person = [{"id": 1, "name": "person"}]
    with pytest.raises(DatasetError, match="none of these photos"):
        UserLabels(written(tmp_path, person)).check([Path("b.jpg")])
    with pytest.raises(DatasetError, match=r"at annotations\.0\.image_id"):
        UserLabels(written(tmp_path, person, annotations=[{}]))
    with pytest.raises(DatasetError, match="other keypoints"):
        UserLabels(written(tmp_path, [person[0] | {"keypoints": ["head"]}]))
    turned = [{"id": 7, "file_name": "a.jpg", "width": 480, "height": 640}]
    with pytest.raises(PhotoError, match="annotations are for 480 × 640"):
        background(given=UserLabels(written(tmp_path, person, images=turned)).of(Path("a.jpg")))
