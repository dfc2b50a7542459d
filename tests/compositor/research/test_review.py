import io
import json
import shutil

import numpy as np
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from PIL import Image

from compositor.core.coco import read_split
from compositor.core.geometry import Box
from compositor.core.photo import read_srgb
from compositor.people.cut import Cut
from compositor.research.evaluation import critic
from compositor.research.evaluation.data import EvaluationData
from compositor.research.review import composites, dealing
from compositor.research.review.deck import Picture, ReviewError, read_deck, write_deck
from compositor.research.review.erased import ErasedPerson, erased
from compositor.research.review.photos import subjects_in
from compositor.research.review.scoring import score
from compositor.who.manifest import Manifest
from tests import drawings
from webapp.pool.database import DatabasePool

WALKER = (1, 140, 110, 40, 100)


def noise(seed, shape=(48, 64, 3)):
    return np.random.default_rng(seed).integers(0, 255, shape, np.uint8)


def deal(folder, first=0, as_png=False):
    """Four real pictures and four composites in `folder/deck`. Returns the key's file."""
    pictures = [Picture(f"photo-{n}", ("real", "composite")[n % 2], noise(n)) for n in range(first, first + 8)]
    write_deck("swap", pictures, folder / "deck", folder / "key.json", 1, as_png)
    return folder / "key.json"


def answer(key_file, answers, header="picture,score,cue", suffix=""):
    """Write what `answers` gives for each picture's truth."""
    key, folder = read_deck(key_file)
    lines = [f"{number},{answers[entry.truth]}" for number, entry in enumerate(key.pictures, 1)]
    file = folder / f"answers-{key.code}{suffix}.csv"
    file.write_text("\n".join([header, *lines]))
    return file


def test_a_deck_is_shuffled_and_gives_nothing_away(tmp_path):
    key, folder = read_deck(deal(tmp_path))
    assert sorted(file.name for file in folder.iterdir()) == [*(f"00{n}.jpg" for n in range(1, 9)), "INSTRUCTIONS.md"]
    assert [entry.source for entry in key.pictures] != [f"photo-{n}" for n in range(8)]
    with Image.open(folder / "001.jpg") as picture:
        assert [marker for marker, _ in picture.applist] == ["APP0"]
    instructions = (folder / "INSTRUCTIONS.md").read_text()
    assert f"answers-{key.code}.csv" in instructions
    assert "swap" not in instructions


def test_a_png_deck_has_the_pixels_of_the_jpeg_one(tmp_path):
    deal(tmp_path / "a")
    deal(tmp_path / "b", as_png=True)
    assert np.array_equal(read_srgb(tmp_path / "a/deck/003.jpg"), read_srgb(tmp_path / "b/deck/003.png"))


@pytest.mark.parametrize(
    ("folder", "key", "message"),
    [("deck", "new.json", "not an empty"), ("new", "key.json", "exists already"), ("new", "new/k.json", "outside")],
)
def test_dealing_replaces_nothing_and_keeps_the_key_apart(tmp_path, folder, key, message):
    deal(tmp_path)
    with pytest.raises(ReviewError, match=message):
        write_deck("swap", [], tmp_path / folder, tmp_path / key, 0, False)


def test_decks_and_reviewers_are_pooled(tmp_path):
    first = deal(tmp_path / "a")
    second = deal(tmp_path / "b", first=8)
    answer(first, {"real": "90,none", "composite": "10,light"})
    answer(first, {"real": "80,none", "composite": "50,light"}, suffix="-2")
    answer(second, {"real": "70, None", "composite": "60,edge"})
    results = score([first, second, first])["swap"]
    assert results["real photos"]["figures"]["mean score"]["value"] == 80
    assert results["composites"]["figures"]["mean score"]["value"] == 40
    assert results["composites"]["figures"]["share above 50"]["value"] == pytest.approx(1 / 3)
    assert results["composites"]["cues"] == {"cues": {"light": 8, "edge": 4}}


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("", "no answer for these pictures: 8"),
        ("7,5,none", "picture 7 has an answer already"),
        ("9,5,none", "no picture '9'"),
        ("8,101,none", "line 9: the score must be"),
        ("8,nan,none", "line 9: the score must be"),
        ("8,5,hat", "the cue must be"),
        ("8,5", "one cue"),
    ],
)
def test_bad_answers_are_refused(tmp_path, last_line, message):
    key_file = deal(tmp_path)
    file = answer(key_file, {"real": "90,none", "composite": "10,light"})
    file.write_text("\n".join([*file.read_text().splitlines()[:-1], last_line]))
    with pytest.raises(ReviewError, match=message):
        score([key_file])


def test_a_verdict_never_outlives_its_pixels(tmp_path):
    old = deal(tmp_path / "old", as_png=True)
    new = deal(tmp_path / "new", first=2)
    shutil.copy(answer(old, {"real": "90,none", "composite": "10,light"}), tmp_path / "new/deck")
    with pytest.raises(ReviewError, match="is not for these pictures"):
        score([new])
    pixels = read_srgb(tmp_path / "old/deck/002.png").copy()
    pixels[0, 0, 0] ^= 1
    Image.fromarray(pixels).save(tmp_path / "old/deck/002.png")
    with pytest.raises(ReviewError, match=r"002\.png has changed"):
        score([old])


def test_pairs_are_dealt_and_scored_by_the_command(tmp_path):
    greys = {"old": {"a": 50, "b": 50, "same": 50, "alone": 50}, "new": {"a": 200, "b": 200, "same": 50}}
    for version, pictures in greys.items():
        (tmp_path / version).mkdir()
        for name, grey in pictures.items():
            Image.new("RGB", (80, 60), (grey,) * 3).save(tmp_path / version / f"{name}.png")
    key_file = tmp_path / "key.json"
    call_command(
        "review", "deal", "pairs", tmp_path / "old", tmp_path / "new", "--out", tmp_path / "deck", "--key", key_file
    )
    key, folder = read_deck(key_file)
    assert {entry.source for entry in key.pictures} == {"a", "b"}
    assert {entry.truth: read_srgb(folder / entry.file)[0, 0, 0] for entry in key.pictures} == {
        "left": 200,
        "right": 50,
    }
    with pytest.raises(CommandError, match="has no answers"):
        call_command("review", "score", key_file)

    answer(key_file, {"left": "left,shadow", "right": "right,shadow"}, header="picture,choice,cue")
    call_command("review", "score", key_file, "--json", stdout=(printed := io.StringIO()))
    result = json.loads(printed.getvalue())["pairs"]["new version"]
    assert result["figures"]["share preferred"]["value"] == 1
    assert result["cues"] == {"cues against the new": {}, "cues against the old": {"shadow": 2}}
    call_command("review", "score", key_file, stdout=(printed := io.StringIO()))
    assert "100% (34%–100%; 2)" in printed.getvalue()


def test_real_photos_show_a_few_people_in_the_middle_distance(write_coco):
    photos = {
        "alone": [WALKER],
        "distant": [(1, 140, 110, 8, 20)],
        "with a close-up": [WALKER, (1, 10, 5, 90, 230)],
        "crowd": [(1, x, 110, 40, 100) for x in (10, 70, 130, 190)],
        "behind a car": [WALKER, (3, 100, 170, 120, 60)],
        "collage": [WALKER],
    }
    coco = write_coco("val", list(photos.values()))
    captions = {"annotations": [{"image_id": 6, "caption": "A collage of a man."}]}
    (coco / "annotations/captions_val.json").write_text(json.dumps(captions))
    suitable = [subject for subject in subjects_in(read_split(coco, "val")) if subject.resembles_a_composite]
    assert {list(photos)[s.photo.id - 1]: s.replaceable for s in suitable} == {"alone": True, "behind a car": False}


@pytest.fixture
def data(write_coco, tmp_path, networks):
    coco = write_coco("val", [[WALKER]] * 4, first_id=10**8)
    shutil.copy(coco / "annotations/instances_val.json", coco / "annotations/instances_train.json")
    data = EvaluationData(coco, tmp_path / "cache", Manifest(settings.STARTER_DIR))
    data.networks = networks
    return data


@pytest.fixture
def erasing(monkeypatch, data):
    """In place of SAM and inpainting: every real person is one green figure, on an empty lawn."""
    person = ErasedPerson(
        Cut(Box.from_xywh(*WALKER[1:]), drawings.figure(40, 100, (20, 220, 20))), data.val[0].pixels()
    )
    monkeypatch.setattr(composites, "erased", lambda *_: person)
    return person


def test_own_place_keeps_the_person_s_colours_and_adds_a_shadow(data, erasing, db):
    subject = subjects_in(data.val)[0]
    picture = composites.Composites(data, DatabasePool(), 0).own_place(subject).astype(int)
    assert np.abs(picture[300, 320] - erasing.cut.rgba[40, 20, :3]).max() <= 1
    below_feet = np.s_[422:424, 280:360]
    assert picture[below_feet].mean() < subject.picture(erasing.background)[below_feet].mean() - 1


def test_a_swap_deck_repeats_no_photo_or_person_and_follows_its_seed(data, erasing, db, monkeypatch):
    pictures = dealing.swap(data, DatabasePool(), 50, seed=3)
    assert [picture.truth for picture in pictures] == ["composite", "composite", "real", "real"]
    assert len({picture.source for picture in pictures}) == 4
    assert {picture.pixels.shape for picture in pictures} == {(480, 640, 3)}
    again = dealing.swap(data, DatabasePool(), 50, seed=3)
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(pictures, again, strict=True))

    maker = composites.Composites(data, DatabasePool(), 0)
    subject = subjects_in(data.val)[0]
    assert not np.array_equal(maker.swap(subject), maker.swap(subject))


def test_an_automatic_deck_uses_each_background_once(data, lawn, tmp_path, db):
    backgrounds = [lawn, shutil.copy(lawn, tmp_path / "copy.jpg")]
    pictures = dealing.automatic(data, DatabasePool(), 50, 0, backgrounds, people=1)
    assert [picture.truth for picture in pictures] == ["composite", "real"]


def test_the_critic_tells_swapped_figures_from_the_bare_lawn(data, erasing, db):
    found = critic.measure(data, DatabasePool())
    assert found["n"] == 8
    assert found["value"] > 0.9


@pytest.mark.slow
def test_a_real_person_is_cut_out_and_erased_once(shared, tmp_path, networks):
    data = EvaluationData(shared / "coco", tmp_path, Manifest(settings.STARTER_DIR))
    data.networks = networks
    subject = next(subject for subject in subjects_in(data.val) if subject.photo.id == 294695 and subject.replaceable)
    cut, background = erased(data, subject)
    assert cut.box.iou(subject.person.box) > 0.7
    changed = (background != subject.photo.pixels()).any(axis=2)
    assert cut.box.crop(changed)[cut.rgba[..., 3] > 127].mean() > 0.99
    assert changed.mean() < 0.05
    data.networks = None
    assert np.array_equal(erased(data, subject).background, background)
