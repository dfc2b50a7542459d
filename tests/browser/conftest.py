import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.running import passerby

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def page(site, browser):
    """The home page. It must raise no error, keep to the content policy, and fetch nothing from elsewhere."""
    with browser.new_context(has_touch=True, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(60_000)
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda r: r.url.removeprefix("blob:").startswith(site) or faults.append(r.url))
        page = context.new_page()
        page.goto(site)
        yield page
        assert faults == []


@pytest.fixture(scope="session")
def staff_account(site):
    account = {"username": "curator", "password": "a long walk home"}
    made = passerby(
        "createsuperuser", "--noinput", "--username=curator", "--email=", DJANGO_SUPERUSER_PASSWORD=account["password"]
    )
    assert made.returncode == 0, made.stderr
    return account


@pytest.fixture
def staff_page(page, staff_account):
    page.get_by_role("link", name="Log in").click()
    for name, value in staff_account.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Log in").click()
    return page
