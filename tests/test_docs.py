import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from psd_tools import PSDImage
from pycocotools.coco import COCO

from tests.drawings import dressed
from tests.in_process import library  # noqa: F401
from tests.running import passerby
from webapp.pool import archive

ROOT = Path(__file__).parents[1]


def run_examples(page):
    """Run a page's code blocks in order, and return the names that they define."""
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        else:
            exec(code, names)
    return names


def test_the_api_examples_run(site, lawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKEN", passerby("token", "reader").stdout.strip())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("street.jpg", "street-evening.jpg"):
        shutil.copy(lawn, name)
    Path("walker.png").write_bytes(dressed(5))
    names = run_examples((ROOT / "docs" / "api.md").read_text().replace("http://127.0.0.1:8000", site))

    assert Image.open("result.jpg").size == PSDImage.open("result.psd").size == (960, 720)
    ZipFile("dataset.zip").extractall()
    data = COCO("annotations.json")
    assert len(data.anns) == 6
    assert {image["file_name"] for image in data.imgs.values()} == {path.name for path in Path("images").iterdir()}
    assert names["api"].get(names["url"]).status_code == 404


@pytest.mark.usefixtures("db", "library")
def test_the_library_examples_run(lawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(lawn, "street.jpg")
    Path("walker.png").write_bytes(dressed(5))
    with Path("pool.zip").open("wb") as file:
        archive.write(file)
    run_examples((ROOT / "docs" / "library.md").read_text())

    assert PSDImage.open("out.psd").size == Image.open("erased.png").size == (960, 720)
    data = COCO("curated.coco.json")
    assert len(data.anns) == 2
    assert Image.open(data.imgs[1]["file_name"]).size == (960, 720)
    assert Image.open("analysis.png").size == (640, 480)
    assert Image.open("person-1.png").size == (90, 240)


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(), re.MULTILINE)
            assert anchor in ["", *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)], page
