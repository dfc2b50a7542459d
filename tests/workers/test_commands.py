# ruff: noqa: F811
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command, get_commands, load_command_class
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from compositor.core.licences import Licence
from tests.drawings import dressed, saved
from tests.in_process import command  # noqa: F401
from tests.running import passerby
from webapp.commands.batch import for_each_photo, output_stems
from webapp.pool.models import Segment
from workers import cli


def test_compose_goes_on_after_a_bad_photo_and_overwrites_no_input(servers, lawn, tmp_path):
    shutil.copy(lawn, tmp_path / "a.jpg")
    shutil.copy(lawn, tmp_path / "copy.PNG")
    (tmp_path / "bad.jpg").write_text("text")
    (tmp_path / "blank.png").write_bytes(saved(np.full((90, 120), 200, np.uint8), "PNG"))
    photos = [tmp_path / name for name in ("bad.jpg", "missing.jpg", "a.jpg", "copy.PNG", "blank.png")]
    result = passerby("compose", *photos, "-n", 3, "--out", tmp_path, "--seed", 4)
    assert result.returncode == 1
    assert "bad.jpg: The file is not a JPEG" in result.stderr
    assert "2 of 5 photos" in result.stderr
    assert (tmp_path / "a.jpg").read_bytes() == lawn.read_bytes()
    assert (tmp_path / "a.jpg.jpg").read_bytes() == (tmp_path / "copy.jpg").read_bytes()

    full, blank = (json.loads((tmp_path / f"{stem}.json").read_bytes()) for stem in ("copy", "blank"))
    assert (full["width"], full["height"], full["notes"]) == (960, 720, [])
    assert [person["foot"][1] > 285 and len(person["box"]) for person in full["people"]] == [4] * 3
    assert (blank["people"], len(blank["notes"])) == ([], 1)
    assert Image.open(tmp_path / "blank.jpg").size == (120, 90)


@pytest.mark.slow
def test_the_papers_top_8_are_two_places_two_sizes_and_two_people(servers, lawn, tmp_path):
    result = passerby("compose", lawn, "-n", 1, "--out", tmp_path, "--method", "paper", "--top8", "--format", "png")
    assert result.returncode == 0, result.stderr
    people = [json.loads((tmp_path / f"lawn-{n}.json").read_bytes())["people"][0] for n in range(1, 9)]
    assert len({tuple(person["foot"]) for person in people}) == 2
    assert all(a["segment"] != b["segment"] for a, b in zip(people[::2], people[1::2], strict=True))
    assert len(list(tmp_path.glob("*.png"))) == 8


def test_analyze_finds_the_lawn_and_not_the_sky(lawn, tmp_path):
    assert passerby("analyze", lawn, "--out", tmp_path).returncode == 0
    ground, height = (np.load(tmp_path / "lawn.npz")[name] for name in ("ground", "height"))
    third = len(ground) // 3
    assert ground[:third].mean() < 0.1 < 0.9 < ground[-third:].mean() <= 1
    assert 0 < height[0, 0] < height[-third, 0] < height[-1, 0] < 2
    assert Image.open(tmp_path / "lawn.png").size == (640, 480)


def test_a_wrong_argument_is_named(lawn, tmp_path):
    result = passerby("compose", lawn, "-n", 501, "--out", tmp_path)
    assert result.returncode == 2
    assert "from 1 to 500" in result.stderr


@given(st.sets(st.from_regex(r"\A(out|in)/[aA](\.jpg|\.png|\.json|-2){1,3}\Z"), min_size=1, max_size=8))
def test_no_result_replaces_an_input_or_another_result(names):
    with tempfile.TemporaryDirectory() as folder:
        photos = [Path(folder, name) for name in sorted(names)]
        out = Path(folder, "out")
        for photo in photos:
            photo.parent.mkdir(exist_ok=True)
            photo.touch()
        stems = output_stems(photos, out, [".jpg", ".json"])
    results = [out / f"{stem}{ending}" for stem in stems.values() for ending in (".jpg", ".json")]
    assert len({str(result).lower() for result in results}) == 2 * len(photos)
    assert not set(results) & set(photos)


@pytest.mark.slow
def test_a_folder_is_resumed_into_one_coco_set(servers, lawn, tmp_path):
    folder = tmp_path / "photos"
    out = tmp_path / "out"
    folder.mkdir()
    for name in ("kept.jpg", "changed.JPG", "unfinished.jpg", "notes.txt", "._kept.jpg"):
        shutil.copy(lawn, folder / name)
    arguments = ["compose", folder, "-n", 2, "--out", out, "--format", "coco,psd", "--resume"]
    assert passerby(*arguments).returncode == 0
    Image.open(lawn).resize((800, 600)).save(folder / "changed.JPG")
    (out / "unfinished.psd").unlink()
    stamp = (out / "kept.jpg").stat().st_mtime_ns

    assert "3/3" in passerby(*arguments).stderr
    assert (out / "kept.jpg").stat().st_mtime_ns == stamp
    assert (out / "unfinished.psd").exists()
    data = COCO(out / "annotations.coco.json")
    assert len(data.anns) == 6
    sizes = {image["file_name"]: image["width"] for image in data.imgs.values()}
    assert (
        sizes
        == {name: Image.open(out / name).width for name in sizes}
        == {"changed.jpg": 800, "kept.jpg": 960, "unfinished.jpg": 960}
    )


def test_resume_replaces_grey_stand_ins_once_their_photos_have_arrived(command, lawn, tmp_path, monkeypatch):
    def resume():
        command("compose", lawn, "-n", 1, "--out", tmp_path, "--resume")
        return json.loads((tmp_path / "lawn.json").read_bytes())["notes"], (tmp_path / "lawn.jpg").stat().st_ino

    monkeypatch.setattr("webapp.compositions.management.commands.compose.load_starter_pool", lambda: None)
    Segment.objects.update(silhouette=True)
    notes, file = resume()
    assert "silhouettes" in notes[0]
    assert resume() == (notes, file)
    Segment.objects.update(silhouette=False)
    assert resume()[0] == []


def test_resume_replaces_a_picture_whose_licence_the_use_rules_out(command, lawn, tmp_path):
    arguments = ["compose", lawn, "-n", 1, "--out", tmp_path, "--use", "commercial", "--resume"]
    command(*arguments)
    right = (tmp_path / "lawn.json").read_text()
    summary = json.loads(right)
    summary["people"][0]["licence"] = Licence.BY_SA
    (tmp_path / "lawn.json").write_text(json.dumps(summary))
    command(*arguments)
    assert (tmp_path / "lawn.json").read_text() == right


def test_batches_into_one_folder_share_its_coco_set(command, lawn, tmp_path):
    out = tmp_path / "out"

    def batch(name, people, format):
        command("compose", shutil.copy(lawn, tmp_path / name), "-n", people, "--out", out, "--format", format)
        data = COCO(out / "annotations.coco.json")
        assert len(data.anns) == len(data.dataset["annotations"])
        return {image["file_name"]: len(data.imgToAnns[id]) for id, image in data.imgs.items()}

    assert batch("a.jpg", 2, "coco") == {"a.jpg": 2}
    (out / "a.coco.json").unlink()
    assert batch("b.jpg", 1, "coco,png") == {"a.jpg": 2, "b.png": 1}
    assert batch("a.jpg", 1, "coco") == {"a.jpg": 1, "b.png": 1}
    assert batch("b.jpg", 2, "png") == {"a.jpg": 1}
    assert not (out / "b.coco.json").exists()

    (out / "annotations.coco.json").write_text(theirs := '{"images": [], "annotations": []}')
    with pytest.raises(CommandError, match="not a data set by Passerby"):
        batch("c.jpg", 1, "coco")
    assert (out / "annotations.coco.json").read_text() == theirs
    assert not (out / "c.jpg").exists()


@contextmanager
def without_privileges():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or pwd.getpwnam("nobody").pw_uid)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize(
    "line",
    [
        "compose a.jpg -n 1 --out .",
        "analyze a.jpg --out new/folder",
        "cutout a.jpg --out .",
        "erase a.jpg --mask b.png --out c.png",
        "match a.jpg b.jpg",
        "backup backup.zip",
        "benchmark --parts erasing",
        "study export ID --out .",
        "evaluate",
        "train",
    ],
)
def test_a_read_only_output_is_refused_before_any_work(line, tmp_path, monkeypatch):
    name, *arguments = line.split()
    program = load_command_class(get_commands()[name], name)
    monkeypatch.setattr(program, "handle", lambda *_, **__: pytest.fail("The work began."))
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o555)
    with pytest.raises(CommandError, match=r"Cannot write in .*: Permission denied"), without_privileges():
        call_command(program, *arguments)


def test_a_file_is_not_taken_for_a_folder_nor_a_folder_for_a_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandError, match="Not a directory"):
        call_command("analyze", "a.jpg", "--out", tmp_path / "file")
    with pytest.raises(CommandError, match="it is a folder"):
        call_command("backup", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (MemoryError(), "There is not enough memory."),
        (OSError(28, "No space left on device", "a.png"), "a.png: No space left on device."),
        (RuntimeError("in a\nlibrary"), "Unexpected RuntimeError (in a library). Set PASSERBY_VERBOSE=1"),
    ],
)
def test_a_librarys_error_reaches_the_user_as_one_line(error, line, monkeypatch):
    def fail(_):
        raise error

    monkeypatch.setattr(cli, "execute_from_command_line", fail)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["passerby", "analyze"])
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    with pytest.raises(SystemExit) as exit:
        cli.main()
    assert exit.value.code.startswith(f"passerby: {line}")


def test_a_photo_that_breaks_a_library_does_not_stop_the_batch(capsys):
    def work(path, stem):
        if stem == "a":
            raise ValueError("an empty crop")
        return ["Done."]

    with pytest.raises(CommandError, match="1 of 2 photos"):
        for_each_photo({Path("a.jpg"): "a", Path("b.jpg"): "b"}, work)
    printed = capsys.readouterr().err
    assert "a.jpg: Unexpected ValueError (an empty crop)" in printed
    assert "b.jpg: Done." in printed


@pytest.mark.slow
def test_cutout_erase_and_match_work_on_a_rotated_photo(walker, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = tmp_path / "turned.PNG"
    upright = np.asarray(Image.open(walker[0]))
    Image.fromarray(upright).transpose(Image.Transpose.ROTATE_90).save(photo, "PNG", exif=exif)
    assert passerby("cutout", photo, tmp_path / "missing.jpg", "--out", tmp_path).returncode == 1
    person = json.loads((tmp_path / "turned.json").read_bytes())["people"][0]
    cutout = np.asarray(Image.open(tmp_path / person["file"]))
    x0, y0, x1, y1 = person["box"]
    solid = cutout[..., 3] == 255
    assert np.abs(cutout[..., :3].astype(int) - upright[y0:y1, x0:x1])[solid].mean() < 2

    mask = np.zeros(upright.shape[:2], np.uint8)
    mask[y0:y1, x0:x1] = cutout[..., 3]
    Image.fromarray(mask).save(tmp_path / "mask.png")
    assert (
        "upright photo"
        in passerby("erase", photo, "--mask", tmp_path / person["file"], "--out", tmp_path / "a.png").stderr
    )
    assert passerby("erase", photo, "--mask", tmp_path / "mask.png", "--out", tmp_path / "a.png").returncode == 0
    changed = (np.asarray(Image.open(tmp_path / "a.png")) != upright).any(-1)
    assert (changed[mask > 127].mean() > 0.9, changed[mask <= 127].any()) == (True, False)

    masks = ["--masks", tmp_path / "mask.png", tmp_path / "mask.png"]
    assert passerby("match", photo, walker[0], *masks, "--size", 96, "--out", tmp_path).returncode == 0
    found = np.load(tmp_path / f"turned-{walker[0].stem}.npz")
    assert (found["flow"].any(), found["matched"].all()) == (False, True)


@pytest.mark.slow
def test_a_folder_is_imported_for_a_user_and_cast_from(servers, lawn, tmp_path):
    (tmp_path / "people" / "inner").mkdir(parents=True)
    (tmp_path / "people" / "inner" / "a.png").write_bytes(dressed(7))
    (tmp_path / "people" / "notes.txt").write_text("text")
    passerby("token", "architect")
    result = passerby("pool", "import", tmp_path / "people", "--user", "architect", "--licence", "Own or licensed")
    assert ("notes.txt: The file is not" in result.stdout, "Added 1 people" in result.stdout) == (True, True), (
        result.stderr
    )
    assert passerby("compose", lawn, "-n", 2, "--out", tmp_path, "--user", "architect", "--mine").returncode == 0
    assert [person["licence"] for person in json.loads((tmp_path / "lawn.json").read_bytes())["people"]] == [
        "Own or licensed"
    ]


@pytest.mark.slow
def test_a_batch_drawn_in_processes_gives_the_same_files_and_errors(servers, lawn, tmp_path):
    (tmp_path / "bad.jpg").write_text("text")
    arguments = ["compose", lawn, tmp_path / "bad.jpg", "-n", "2", "--out"]
    alone = passerby(*arguments, tmp_path / "threads")
    program = (
        "from webapp import processes; processes.cores = lambda: 3; processes._WORTH_PROCESSES = 1;"
        "from webapp.commands import batch; batch.gpus = lambda: 1;"
        "from workers.cli import main; import multiprocessing.process as p;"
        "start = p.BaseProcess.start; p.BaseProcess.start = lambda self: print('started') or start(self); main()"
    )
    shared = subprocess.run([sys.executable, "-c", program, *arguments, tmp_path / "processes"], capture_output=True)
    assert b"started" in shared.stdout
    assert shared.returncode == alone.returncode == 1
    assert b"bad.jpg: The file is not a JPEG" in shared.stderr
    for name in ("lawn.jpg", "lawn.json"):
        assert (tmp_path / "processes" / name).read_bytes() == (tmp_path / "threads" / name).read_bytes()
