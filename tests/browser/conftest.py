import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def page(site, browser):
    """The home page. It must raise no error, and fetch nothing from elsewhere."""
    with browser.new_context(has_touch=True, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(60_000)
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.removeprefix("blob:").startswith(site) or faults.append(r.url))
        page = context.new_page()
        page.goto(site)
        yield page
        assert faults == []
