"""The installed command, with the site's workers and without."""

import json

import pytest
from PIL import Image

from tests import drawings
from tests.running import passerby, up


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
def test_the_sites_workers_make_what_this_machines_processes_do(manifest, photo, tmp_path):
    home = str(tmp_path / "home")
    with up(tmp_path / "up.log", PASSERBY_HOME=home, PASSERBY_VERBOSE="1"):
        make(photo, tmp_path / "queued", 20, PASSERBY_HOME=home)
    assert (tmp_path / "up.log").read_text().count("Starting dataset") == 3
    make(photo, tmp_path / "local", 100, PASSERBY_HOME=home)
    for path in tmp_path.glob("queued/all/*.jpg"):
        assert path.read_bytes() == (tmp_path / "local" / "all" / path.name).read_bytes()
