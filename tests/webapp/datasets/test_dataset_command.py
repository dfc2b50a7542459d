# ruff: noqa: F811
import json
import shutil
import threading

import numpy as np
import pytest
import yaml
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.utils import timezone
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from compositor.dataset.recipe import Recipe
from tests import drawings
from tests.in_process import command  # noqa: F401
from webapp.datasets import jobs
from webapp.datasets.orders import Order
from webapp.errors import RefusalError
from webapp.jobs import queue
from webapp.jobs.models import Job, Worker
from webapp.pool.models import Segment
from workers import runner


class OnThisThread:
    """Other threads would not see the test's transaction."""

    map = staticmethod(map)

    def __init__(self, threads):
        pass

    def shutdown(self, cancel_futures):
        pass


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Two different lawns, and a smaller copy of the first."""
    folder = tmp_path_factory.mktemp("lawns")
    lawn = drawings.lawn()
    Image.fromarray(lawn).save(folder / "a.jpg", quality=92)
    Image.fromarray(lawn).resize((480, 360)).save(folder / "copy of a.png")
    Image.fromarray(lawn[60:440, 100:]).save(folder / "b.jpg", quality=92)
    return folder


@pytest.fixture
def dataset(command, networks, photos, tmp_path, tmp_path_factory, monkeypatch):
    for module in ("run", "workshop"):
        monkeypatch.setattr(f"webapp.datasets.{module}.ThreadPoolExecutor", OnThisThread)
    monkeypatch.setattr("webapp.datasets.workshop.Networks", lambda: networks)
    cache = tmp_path_factory.getbasetemp() / "analyses"
    return lambda *more, photos=photos: command("dataset", photos, "--out", tmp_path / "set", "--cache", cache, *more)


def sets_in(out):
    return {split: COCO(out / "annotations" / f"instances_{split}.json") for split in ("train", "val")}


def pictures_in(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.glob("*/*.jpg")}


@pytest.mark.slow
def test_pycocotools_reads_splits_that_share_nothing_and_a_second_run_only_adds(dataset, tmp_path):
    Segment.objects.update(author="<script>", photo_hash=None)
    dataset("--variants", 2, "--seed", 3)
    out = tmp_path / "set"
    sets = sets_in(out)
    names = {split: sorted(image["file_name"] for image in data.imgs.values()) for split, data in sets.items()}
    assert sorted(names.values()) == [
        ["a-1.jpg", "a-2.jpg", "copy of a-1.jpg", "copy of a-2.jpg"],
        ["b-1.jpg", "b-2.jpg"],
    ]
    train, val = ({one["segment"] for one in data.anns.values()} for data in sets.values())
    assert train
    assert val
    assert not train & val
    for split, data in sets.items():
        for image in data.imgs.values():
            assert Image.open(out / split / image["file_name"]).size == (image["width"], image["height"])
        for kind in ("bbox", "segm", "keypoints"):
            field = {"segm": "segmentation"}.get(kind, kind)
            found = [{name: one[name] for name in ("image_id", "category_id", field)} for one in data.anns.values()]
            evaluation = COCOeval(data, data.loadRes([one | {"score": 1} for one in found]), kind)
            evaluation.evaluate()
            evaluation.accumulate()
            assert evaluation.eval["recall"][0, 0, 0, -1] == 1
    page = (out / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert (out / "credits.txt").read_text().count("https://example.org/") == len(train | val)
    assert Image.open(out / "contact-sheet.jpg").size == (1600, 600)

    before = pictures_in(out)
    lost, *kept = sorted(out.glob("*/*.jpg"))
    lost.unlink()
    written = [path.stat().st_ino for path in kept]
    dataset("--variants", 3, "--seed", 3)
    assert before.items() < pictures_in(out).items()
    assert [path.stat().st_ino for path in kept] == written
    assert sum(len(data.imgs) for data in sets_in(out).values()) == 9
    with pytest.raises(CommandError, match="differs in people, seed"):
        dataset("--people", 2)
    with pytest.raises(CommandError, match="is in the data set"):
        dataset("--seed", 3, photos=out / "train")


def test_yolo_has_the_users_labels_and_a_bad_photo_stops_nothing(dataset, photos, tmp_path, capsys):
    folder = shutil.copytree(photos, tmp_path / "photos")
    (folder / "bad.jpg").write_text("text")
    labels = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 640, "height": 480}],
        "annotations": [{"id": 9, "image_id": 1, "category_id": 4, "bbox": [0, 0, 64, 24]}],
        "categories": [{"id": 4, "name": "no: kite"}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    options = ("--format", "yolo", "--annotations", tmp_path / "labels.json", "--cast", "pose=walking")
    with pytest.raises(CommandError, match="1 of 4 photos"):
        dataset(*options, "--variants", 1, "--people", 2, "--size", "0.1-0.4", photos=folder)
    assert "bad.jpg: The file is not a JPEG" in capsys.readouterr().err
    out = tmp_path / "set"
    description = yaml.safe_load((out / "data.yaml").read_text())
    assert description == {"train": "images/train", "val": "images/val", "names": {0: "no: kite", 1: "person"}}
    (file,) = out.glob("labels/*/a-1.txt")
    assert (out / "images" / file.parent.name / "a-1.jpg").exists()
    rows = np.loadtxt(file)
    assert rows[:, 0].tolist() == [1, 1, 0]
    assert rows[2, 1:].tolist() == [0.05, 0.025, 0.1, 0.05]
    added = [one for data in sets_in(out).values() for one in data.anns.values() if one["category_id"] == 5]
    assert [one["tags"]["pose"] for one in added] == ["walking"] * 6


def test_a_folder_of_the_users_own_is_not_written_over(dataset, tmp_path):
    (tmp_path / "set" / "annotations").mkdir(parents=True)
    with pytest.raises(CommandError, match="not ours to replace"):
        dataset()
    assert [path.name for path in (tmp_path / "set").iterdir()] == ["annotations"]


def test_an_order_that_fails_or_loses_its_worker_leaves_nothing(monkeypatch):
    order = Order(recipe=Recipe(), photo=b"text", photo_sha256="0", analysis=b"")
    stopping = threading.Event()
    assert jobs.delivered(order, Job.Queue.EXPORT, "lane", stopping) is None
    Worker.objects.create(queue=Job.Queue.EXPORT, host="here", seen=timezone.now())
    monkeypatch.setattr(stopping, "wait", lambda _: runner.run(queue.claim(Job.Queue.EXPORT), None))
    with pytest.raises(RefusalError, match="not a JPEG"):
        jobs.delivered(order, Job.Queue.EXPORT, "lane", stopping)
    assert not Job.objects.filter(kind=Job.Kind.DATASET).exists()
    assert default_storage.listdir("datasets")[1] == []
