"""A browser against a running `passerby up`, with its real workers."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.actions import download


def test_upload_shuffle_download_and_delete(page, lawn):
    page.locator("input[name=photo]").set_input_files(lawn)
    page.get_by_label("People", exact=True).fill("2")
    page.get_by_role("button", name="Add people").click()
    expect(page.get_by_alt_text("The photo with 2 added")).to_be_visible()
    expect(page.locator(".credits li")).to_have_count(2)
    assert download(page, "JPG").shape == (720, 960, 3)

    page.get_by_label("People", exact=True).fill("5")
    page.get_by_role("button", name="Shuffle").click()
    expect(page.get_by_alt_text("The photo with 5 added")).to_be_visible()
    changed = (download(page) != np.asarray(Image.open(lawn))).any(-1)
    assert 0.01 < changed.mean() < 0.6

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Gallery").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing here yet.")).to_be_visible()


@pytest.mark.parametrize(("kind", "field"), [("Drag", "dataTransfer"), ("Clipboard", "clipboardData")])
def test_a_dropped_or_pasted_file_is_taken(page, kind, field):
    page.evaluate(f"""() => {{
        const {field} = new DataTransfer();
        {field}.items.add(new File(["text"], "notes.jpg"));
        document.dispatchEvent(new {kind}Event("{"drop" if kind == "Drag" else "paste"}", {{ {field} }}));
    }}""")
    expect(page.get_by_text("notes.jpg")).to_be_visible()
    page.get_by_role("button", name="Add people").click()
    expect(page.get_by_role("alert")).to_contain_text("not a JPEG")


@pytest.mark.slow
def test_the_progress_page_says_when_the_server_is_down(page, lawn):
    page.route("**/progress", lambda route: route.abort())
    page.locator("input[name=photo]").set_input_files(lawn)
    page.get_by_role("button", name="Add people").click()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
    page.unroute("**/progress")
    expect(page.get_by_role("link", name="Download JPG")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_picking_among_the_papers_top_8(page, lawn):
    page.locator("input[name=photo]").set_input_files(lawn)
    page.get_by_label("People", exact=True).fill("1")
    page.get_by_text("Research options").click()
    page.get_by_label("Method").select_option("paper")
    page.get_by_role("button", name="Add people").click()
    page.get_by_role("button", name="Show top 8").click()
    expect(page.locator(".alternatives button")).to_have_count(8)
    first = download(page, "JPG")

    sixth = page.get_by_role("button", name="Alternative 6")
    sixth.click()
    expect(sixth).to_have_attribute("aria-pressed", "true")
    assert page.locator(".after").get_attribute("src") == sixth.locator("img").get_attribute("src")
    assert (download(page, "JPG") != first).any()


def test_the_api_docs_load_from_this_site_alone(page, site):
    page.goto(f"{site}/api/docs")
    expect(page.get_by_text("/api/compositions/{id}/edits")).to_be_visible()
