import numpy as np
import pytest
import torch
from django.conf import settings

from compositor.core.coco import read_split
from compositor.core.geometry import Box
from compositor.research.evaluation import detection, small_detector
from compositor.research.evaluation.data import EvaluationData
from compositor.research.evaluation.small_detector import GRID
from compositor.who.manifest import Manifest
from webapp.pool.database import DatabasePool

NONE = np.zeros((0, 4))


def test_every_person_has_a_patch_and_a_crowd_counts_for_nothing():
    people = np.array([[0.1, 0.1, 0.5, 0.9], [0.3, 0.5, 0.31, 0.52]])
    example = small_detector.example(torch.zeros(1), people, np.array([[0, 0, 1, 1 / 3]]))
    assert np.allclose(example.boxes[example.is_person].unique(dim=0), people)
    assert torch.equal(example.counts[: GRID**2 // 3], example.is_person[: GRID**2 // 3])
    assert example.counts[GRID**2 // 3 :].all()


def test_the_true_boxes_score_one_and_others_nothing(write_coco):
    (photo,) = read_split(write_coco("val2017", [[(1, 40, 100, 50, 120)]]), "val")
    true = np.array([photo.people[0].box]) / np.tile(photo.size, 2)
    assert detection.average_precisions([photo], [(true, np.ones(1))])["AP"] == pytest.approx(1)
    assert detection.average_precisions([photo], [(true / 3, np.ones(1))])["AP"] == 0


@pytest.mark.slow
def test_the_detector_learns_to_find_a_block_in_a_new_place():
    def picture(x, y):
        patches = torch.zeros(384, GRID, GRID)
        patches[:192, y : y + 5, x : x + 3] = 1
        return patches, np.array([[x, y, x + 3, y + 5]]) / GRID

    examples = [small_detector.example(*picture(x, y), NONE) for x in (3, 14) for y in (3, 12)]
    patches, (true,) = picture(9, 7)
    boxes, _ = small_detector.trained([examples], 0).detect(patches)
    assert Box(*boxes[0]).iou(Box(*true)) > 0.7


@pytest.mark.slow
def test_each_kind_of_training_gets_a_row(write_coco, tmp_path, db, monkeypatch):
    for name, value in {"SEEDS": (0,), "PHOTOS": (1,), "VARIANTS": 1}.items():
        monkeypatch.setattr(detection, name, value)
    monkeypatch.setattr(small_detector, "STEPS", 20)
    write_coco("train2017", [[(1, 130, 50, 40, 90)]])
    coco = write_coco("val2017", [[(1, 40, 100, 50, 120)]], first_id=10**8)
    table = detection.measure(EvaluationData(coco, tmp_path / "cache", Manifest(settings.STARTER_DIR)), DatabasePool())
    assert [row.split()[-1] for row in table] == ["alone", "pasting", "pictures"]
    assert all(0 <= row["AP"]["value"] <= row["AP at IoU 0.5"]["value"] <= 1 for row in table.values())
