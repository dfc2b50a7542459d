import re
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader

from passerby.dataset import Dataset
from tests import drawings

pytestmark = pytest.mark.usefixtures("library")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lawns")
    lawn = drawings.lawn()
    Image.fromarray(lawn).save(folder / "a.png")
    Image.fromarray(lawn[60:440, 100:]).save(folder / "b.png")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_give_what_the_main_process_does_and_follow_the_epoch(start, folder, monkeypatch):
    data = Dataset(folder, variants=2, people=(2, 3))
    monkeypatch.setattr("passerby.functions._NETWORKS", None)
    loader = DataLoader(
        data,
        num_workers=2,
        collate_fn=data.collate,
        multiprocessing_context=start,
        persistent_workers=True,
        timeout=200,
    )
    seen = []
    for epoch in range(2):
        data.set_epoch(epoch)
        for index, ([image], [target]) in enumerate(loader):
            assert torch.equal(image, data[index][0])
            assert torch.equal(target["boxes"], data[index][1]["boxes"])
            seen.append(image.numpy().tobytes())
    assert len(set(seen)) == 4


def test_an_item_has_torchvisions_shapes_and_splits_share_nothing(folder):
    train, val = (Dataset(folder, split, people=2) for split in ("train", "val"))
    assert sorted(path.name for path in train.photos + val.photos) == ["a.png", "b.png"]
    assert not set(train.segments) & set(val.segments)
    image, target = train[-1]
    assert (image.dtype, image.shape[0], len(train), target["image_id"]) == (torch.uint8, 3, 4, 3)
    assert target["masks"].shape == (2, *image.shape[1:])
    assert (target["keypoints"].shape, target["ignore"].shape, target["labels"].tolist()) == (
        (2, 17, 3),
        (0, 4),
        [1, 1],
    )
    for mask, box in zip(target["masks"], target["boxes"], strict=True):
        rows, columns = np.nonzero(mask.numpy())
        assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    with pytest.raises(IndexError):
        train[4]
    with pytest.raises(ValueError, match="split must be one of train, val"):
        Dataset(folder, "test")
    with pytest.raises(ValueError, match="The tags are"):
        Dataset(folder, cast={"hat": "red"})


@pytest.mark.slow
def test_the_example_in_the_docs_runs(folder, tmp_path, monkeypatch):
    (code,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/datasets.md").read_text(), re.DOTALL
    )
    monkeypatch.chdir(tmp_path)
    Path("photos").symlink_to(folder)
    names = {}
    exec(code, names)
    assert len(names["images"]) == 4
    assert 1 <= len(names["boxes"]) <= 6
