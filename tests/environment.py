"""A pytest plugin, loaded before Django: points every setting at a temporary folder, and removes it afterwards."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(tempfile.mkdtemp(prefix="passerby-"))
SHARED = Path(__file__).parents[2] / "shared"

for name in ("DATABASE_URL", "REDIS_URL", "PASSERBY_PUBLIC_URL", "PASSERBY_S3_BUCKET"):
    os.environ.pop(name, None)
(ROOT / "coco" / "val2017").mkdir(parents=True)
os.environ |= {
    "PASSERBY_HOME": str(ROOT / "home"),
    "PASSERBY_COCO_DIR": str(ROOT / "coco"),
    "PASSERBY_STARTER_DIR": str(ROOT / "starter"),
    # Two test processes share the cores, so idle threads must not spin.
    "OMP_WAIT_POLICY": "passive",
    # Playwright's event loop makes Django take ordinary tests for asynchronous code.
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",
}
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr[-1]}"
    return report


def pytest_unconfigure():
    shutil.rmtree(ROOT, ignore_errors=True)
