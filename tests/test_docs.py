import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

from PIL import Image
from psd_tools import PSDImage
from pycocotools.coco import COCO

from tests.drawings import dressed
from tests.running import passerby

ROOT = Path(__file__).parents[1]


def test_the_api_examples_run(site, lawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKEN", passerby("token", "reader").stdout.strip())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("street.jpg", "street-evening.jpg"):
        shutil.copy(lawn, name)
    Path("walker.png").write_bytes(dressed(5))
    text, names = (ROOT / "docs" / "api.md").read_text().replace("http://127.0.0.1:8000", site), {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        else:
            exec(code, names)

    assert Image.open("result.jpg").size == PSDImage.open("result.psd").size == (960, 720)
    ZipFile("dataset.zip").extractall()
    data = COCO("annotations.json")
    assert len(data.anns) == 6
    assert {image["file_name"] for image in data.imgs.values()} == {path.name for path in Path("images").iterdir()}
    assert names["api"].get(names["url"]).status_code == 404


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(), re.MULTILINE)
            assert anchor in ["", *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)], page
