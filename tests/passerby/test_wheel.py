import os
import subprocess
import sys
from pathlib import Path

from psd_tools import PSDImage

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys
import passerby

assert not {"numpy", "PIL", "compositor"} & set(sys.modules), "The import must load nothing heavy."
picture = passerby.compose(sys.argv[1], people=3, seed=1)
assert picture.image.shape == (720, 960, 3)
assert [person.mask.any() for person in picture.people] == [True] * 3
picture.save("out.psd")
assert all(getattr(passerby, name) for name in passerby.__all__)
assert not {"django", "celery", "redis", "psycopg", "webapp", "workers"} & set(sys.modules)
print(passerby.__file__, sys.modules["compositor"].__file__, sep="\\n")
"""


def test_the_library_runs_from_an_installed_wheel(manifest, lawn, tmp_path):
    def python(*arguments, **options):
        result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    installed = tmp_path / "installed"
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", installed, *tmp_path.glob("*.whl"))
    for name in ("passerby/py.typed", "compositor/assets/starter/people.json", "webapp/templates/base.html"):
        assert (installed / name).exists()

    environment = os.environ | {"PYTHONPATH": str(installed), "PASSERBY_HOME": str(tmp_path / "home")}
    files = python("-c", SCRIPT, lawn, cwd=tmp_path, env=environment).splitlines()
    assert [Path(file).is_relative_to(installed) for file in files] == [True, True]
    assert PSDImage.open(tmp_path / "out.psd").size == (960, 720)
    assert {path.name for path in (tmp_path / "home").iterdir()} <= {"cache"}
