from collections import Counter
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compositor.core.licences import Licence
from compositor.dataset.recipe import DatasetError, Range, checked_recipe, parsed_splits
from compositor.dataset.splits import Dealt, castable, deal
from compositor.people.regions import perceptual_hash
from compositor.who.memory import Member
from tests.staging import candidate

SHARES = {"train": 0.8, "val": 0.2}


def photo(seed, size=(160, 120)):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (15, 20, 3), np.uint8), size)


HASHES = [perceptual_hash(photo(seed)) for seed in range(40)]


def member(key, photo_number):
    return Member(candidate(key), 640, f"source {photo_number}", partial(HASHES.__getitem__, photo_number))


@pytest.mark.parametrize("seed", range(8))
def test_no_photo_is_in_two_splits_under_any_name(seed):
    backgrounds = {f"photo {number}": HASHES[number] for number in range(10)}
    backgrounds["larger"] = perceptual_hash(photo(0, (400, 300)))
    backgrounds["mirrored"] = perceptual_hash(photo(1)[:, ::-1].copy())
    members = [member(f"{number}{letter}", number) for number in range(5, 40) for letter in "ab"]
    dealt = deal(backgrounds, members, SHARES, seed)
    split_of = {name: dealt.photos[name].split for name in backgrounds}
    split_of |= {key: split for split, keys in dealt.people.items() for key in keys}
    assert (split_of["larger"], split_of["mirrored"]) == (split_of["photo 0"], split_of["photo 1"])
    assert all(split_of[f"{number}a"] == split_of[f"{number}b"] for number in range(5, 40))
    assert all(split_of[f"{number}a"] == split_of[f"photo {number}"] for number in range(5, 10))
    assert 2 <= Counter(split_of[name] for name in backgrounds)["val"] <= 4
    assert (len(dealt.people["train"]), len(dealt.people["val"])) == (56, 14)


def test_more_photos_and_people_move_nobody():
    members = [member(str(number), number) for number in range(20, 40)]
    first = deal({str(number): HASHES[number] for number in range(2)}, members[:10], SHARES, 0)
    assert {first.photos[name].split for name in "01"} == {"train", "val"}
    second = deal({str(number): HASHES[number] for number in range(20)}, members, SHARES, 0, first.photos)
    assert first.photos.items() <= second.photos.items()
    assert Counter(second.photos[str(number)].split for number in range(20)) == {"train": 16, "val": 4}


def test_a_photo_between_two_splits_is_left_out():
    earlier = {"a": Dealt("0" * 256, "train"), "b": Dealt("1" * 80 + "0" * 176, "val")}
    assert "c" not in deal({"c": "1" * 40 + "0" * 216}, [], SHARES, 0, earlier).photos


def test_a_split_with_nobody_to_cast_is_refused():
    with pytest.raises(DatasetError, match="Nobody is left for the split val"):
        deal({"a": HASHES[0], "b": HASHES[1]}, [member("one", 9), member("two", 9)], SHARES, 0)


def test_only_whole_people_who_suit_the_request_are_cast():
    people = [
        candidate("left", facing="left"),
        candidate("right", facing="right", carries="bag"),
        candidate("front"),
        candidate("cyclist", facing="left", carries="bicycle"),
        candidate("sitter", facing="left", pose="sitting"),
        candidate("non-commercial", Licence.BY_NC, facing="left"),
        replace(candidate("grey", facing="left"), silhouette=True),
    ]
    found = castable([Member(one, 640) for one in people], checked_recipe(use="commercial", cast={"facing": ("left",)}))
    assert [one.candidate.segment for one in found] == ["left", "right"]


@given(st.text("0123456789.-en ", max_size=7), st.sampled_from(["people", "size", "overlap"]))
def test_any_text_gives_a_range_or_a_worded_error(text, name):
    try:
        low, high = getattr(checked_recipe(**{name: text}), name)
    except DatasetError as error:
        message = str(error)
    else:
        message = name
        assert 0 <= low <= high <= 100
    assert name in message


def test_ranges_and_splits_are_read_and_checked():
    assert checked_recipe(people="2", size="0.1-.5", overlap=0).model_dump(include={"people", "size", "overlap"}) == {
        "people": Range(2, 2),
        "size": Range(0.1, 0.5),
        "overlap": Range(0, 0),
    }
    for wrong in ({"people": "6-1"}, {"people": 1.5}, {"size": "nan"}, {"size": 0}, {"occlusion": 0.3}, {"seed": -1}):
        with pytest.raises(DatasetError):
            checked_recipe(**wrong)
    with pytest.raises(DatasetError, match="must leave 15%"):
        checked_recipe(occlusion="0.5-0.6", truncation="0.5-0.6")
    assert parsed_splits("train=0.8, val=0.2") == SHARES
    for wrong in ("train", "train=0.5", "../x=1", "a=0.5,a=0.5", "a=nan", "a=1,b=0", "annotations=1"):
        with pytest.raises(DatasetError):
            parsed_splits(wrong)
