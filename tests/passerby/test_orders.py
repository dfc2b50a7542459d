"""The command and the library, with every option."""

import json

import numpy as np
import pytest
import tifffile
from django.core.management import CommandError
from PIL import Image

from tests.boxes import GROUND, View

METRES = View(height=6).depth([GROUND])
LOWER_HALF = np.pad(np.ones((100, 320), bool), [(140, 0), (0, 0)])


def summary(path):
    return json.loads(path.read_bytes())


def test_the_command_and_the_library_give_one_picture(library, command, lawn, tmp_path):
    (tmp_path / "lawn.jpg").write_bytes(lawn.read_bytes())
    tifffile.imwrite(tmp_path / "lawn-depth.tif", METRES)
    Image.fromarray(LOWER_HALF).save(tmp_path / "area.png")
    edits = [{"op": "stature", "person": 1, "metres": 1.2}, {"op": "finish", "people": [2], "opacity": 0.5}]
    (tmp_path / "edits.json").write_text(json.dumps(edits))
    options = ["--depth", tmp_path / "{stem}-depth.tif", "--focal", 30, "--sun", "30,1.2", "--format", "png"]
    options += ["--crowd", tmp_path / "area.png", 0.01, "--cast", "pose=walking", "--cast", "facing=left"]
    options += ["--style", "clay", "--exposure", -0.3, "--edits", tmp_path / "edits.json"]
    command("compose", tmp_path, "--out", tmp_path / "out", *options)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"lawn.png", "lawn.json"}

    picture = library.compose(
        lawn,
        depth=METRES,
        focal=30,
        sun=(30, 1.2),
        crowds=[(LOWER_HALF, 0.01)],
        cast={"pose": "walking", "facing": "left"},
        style="clay",
        exposure=-0.3,
        edits=edits,
    )
    assert np.array_equal(picture.image, Image.open(tmp_path / "out" / "lawn.png"))
    assert [p.tags for p in picture.people] == [p["tags"] for p in summary(tmp_path / "out" / "lawn.json")["people"]]
    assert {(p.tags["pose"], p.tags["facing"]) for p in picture.people} == {("walking", "left")}
    assert all(person.foot[1] > 410 for person in picture.people)
    assert [person.metres for person in picture.people if person.id == 1] == [1.2]


@pytest.mark.slow
def test_a_cast_list_keeps_the_people_and_is_never_overwritten(command, lawn, tmp_path):
    command("compose", lawn, "-n", 3, "--out", tmp_path)
    first = (tmp_path / "lawn.json").read_bytes()
    command("compose", lawn, "-n", 3, "--seed", 7, "--out", tmp_path, "--cast-list", tmp_path / "lawn.json")
    assert (tmp_path / "lawn.json").read_bytes() == first
    assert set(summary(tmp_path / "lawn.jpg.json")["cast_list"]) == set(json.loads(first)["cast_list"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "how many people"),
        (["-n", 1, "--cast", "clothing=smart"], "summer, mild, winter"),
        (["-n", 1, "--cast", "hat=red"], "pose, facing, clothing"),
        (["-n", 1, "--camera-height", 0], "camera_height"),
        (["-n", 1, "--horizon", "nan"], "horizon"),
        (["-n", 1, "--sun", "30"], "DIRECTION,LENGTH"),
        (["-n", 1, "--opacity", 2], "opacity"),
        (["--crowd", "area.png", "many"], "density"),
        (["--crowd", "area.png", 0.1, "--method", "paper"], "Only the default method"),
        (["-n", 1, "--cast-list", "edits.json"], "no `cast_list`"),
        (["--edits", "edits.json"], "edits.0.sit.point: Field required"),
    ],
)
def test_a_wrong_option_is_named_before_any_work(command, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edits.json").write_text('[{"op": "sit"}]')
    with pytest.raises(CommandError, match=words):
        command("compose", "missing.jpg", "--out", "out", *options)
