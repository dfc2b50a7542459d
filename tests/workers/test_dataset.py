"""The installed command, with the site's workers and without."""

import json

import pytest
from PIL import Image

from tests import drawings
from tests.environment import ROOT
from tests.running import passerby


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("lawns") / "lawn.png"
    Image.fromarray(drawings.lawn()).save(path)
    return path


def make(photo, out, variants, **environment):
    options = ("--variants", variants, "--split", "all=1", "--people", 1, "--size", "0.1-0.3")
    result = passerby("dataset", photo, "--out", out, *options, **environment)
    assert result.returncode == 0, result.stderr
    assert f"{variants}/{variants}" in result.stderr
    data = json.loads((out / "annotations" / "instances_all.json").read_bytes())
    assert len(data["images"]) == len(data["annotations"]) == len(list(out.glob("all/*.jpg"))) == variants
    return data


@pytest.mark.slow
def test_the_sites_workers_make_what_this_machines_processes_do(site, photo, tmp_path):
    jobs_before = (ROOT / "up.log").read_text().count("Starting dataset")
    make(photo, tmp_path / "queued", 20)
    assert (ROOT / "up.log").read_text().count("Starting dataset") == jobs_before + 3
    make(photo, tmp_path / "local", 100, PASSERBY_HOME=str(tmp_path / "home"))
    for path in tmp_path.glob("queued/all/*.jpg"):
        assert path.read_bytes() == (tmp_path / "local" / "all" / path.name).read_bytes()
