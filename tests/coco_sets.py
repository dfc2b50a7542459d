"""A fixture that writes small sets in COCO's layout."""

import json

import numpy as np
import pytest

from tests import drawings


@pytest.fixture
def write_coco(tmp_path):
    """Writes a split named as in the full download. Each photo is a list of (category id, x, y, width, height)."""

    def write(split, photos, first_id=1, licences=None):
        (tmp_path / split).mkdir()
        (tmp_path / "annotations").mkdir(exist_ok=True)
        images, annotations, lawn = [], [], drawings.lawn(320, 240)
        for id, instances in enumerate(photos, first_id):
            (tmp_path / split / f"{id}.jpg").write_bytes(drawings.saved(np.roll(lawn, 90 * (id - first_id), 0)))
            urls = {"coco_url": f"http://images.cocodataset.org/{split}/{id}.jpg", "flickr_url": ""}
            images.append({"id": id, "file_name": f"{id}.jpg", "width": 320, "height": 240, "license": id, **urls})
            for category, x, y, w, h in instances:
                outline = [[x, y, x + w, y, x + w, y + h, x, y + h]]
                shape = {"bbox": [x, y, w, h], "area": w * h, "iscrowd": 0, "segmentation": outline}
                joints = [0.06] * 5 + [0.2] * 2 + [0.35] * 2 + [0.5] * 4 + [0.73] * 2 + [0.95] * 2
                keypoints = [value for share in joints for value in (x + w / 2, y + share * h, 2)]
                annotations.append({"image_id": id, "category_id": category, "keypoints": keypoints, **shape})
        categories = [{"id": 1, "name": "person"}, {"id": 3, "name": "car"}]
        data = {
            "images": images,
            "categories": categories,
            "licenses": [{"id": id, "url": url} for id, url in (licences or {}).items()],
        }
        for kind in ("instances", "person_keypoints"):
            kept = [a for a in annotations if kind == "instances" or a["category_id"] == 1]
            (tmp_path / "annotations" / f"{kind}_{split}.json").write_text(json.dumps({**data, "annotations": kept}))
        return tmp_path

    return write
