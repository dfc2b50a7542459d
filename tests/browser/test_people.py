import io
import re
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.actions import Editor, at

ON_SCREEN = "([x, y]) => (({ x, y }) => [x, y])(new DOMPoint(x, y).matrixTransform(mask.getScreenCTM()))"
PHOTO_SIZE = """async () => {
    const shown = await createImageBitmap(photo);
    return [shown.width, shown.height];
}"""


@pytest.mark.slow
def test_a_photo_is_cut_out_corrected_approved_and_cast(staff_page, site, walker, lawn):
    page = staff_page

    def act(tool, *points):
        page.get_by_role("radio", name=tool).check()
        page.mouse.move(*page.evaluate(ON_SCREEN, points[0]))
        page.mouse.down()
        page.mouse.move(*page.evaluate(ON_SCREEN, points[-1]), steps=4)
        page.mouse.up()
        return details()

    def details():
        expect(page.locator("#said")).to_have_text("Saved")
        return page.evaluate(f"fetch('/api/segments/{key}/details').then((answer) => answer.json())")

    page.get_by_role("link", name="Pool").click()
    page.get_by_role("link", name="Add people").click()
    page.get_by_label("Photos, PNGs or ZIPs").set_input_files(walker[0])
    page.get_by_label("Licence").select_option("CC BY 2.0")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="Review them").click()
    tile = page.locator("#grid li").first
    expect(tile).to_be_focused()
    key = tile.get_attribute("data-key")
    for pressed, status in (("r", "rejected"), ("u", "pending")):
        page.keyboard.press(pressed)
        expect(tile).to_have_attribute("data-status", status)

    page.keyboard.press("Enter")
    found = details()
    # She holds an umbrella.
    assert np.abs(np.subtract(found["box"], (30, 91, 280, 503))).max() < 12
    assert act("Click in", (170, 272))["version"] != found["version"]
    shorter = act("Brush out", (60, 500), (200, 500))
    assert shorter["box"][3] < found["box"][3] - 4
    left, top, right, bottom = shorter["window"]
    assert page.evaluate(PHOTO_SIZE) == [right - left, bottom - top]
    page.get_by_role("button", name="Undo").click()
    assert details()["box"][3] == found["box"][3]
    assert act("Foot", (100, 480))["tags"]["foot"][1] < 0.96
    page.get_by_label("Pose").select_option("gesturing")
    page.get_by_role("button", name="Approve").click()
    assert details()["status"] == "approved"
    page.go_back()
    expect(tile).to_have_attribute("data-status", "approved")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{site}/pool?q=figure-1&status=approved")
    assert tile.bounding_box()["y"] < 400
    page.get_by_text("Filter and sort: figure-1, approved").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#said")).to_have_text("There is nothing to undo.")
    page.set_viewport_size({"width": 1280, "height": 720})

    page.goto(site)
    editor = Editor(page, lawn, 1)
    if editor.people()[1]["segment"] == key:
        editor.press("Shuffle")
    page.locator(".person").focus()
    page.locator("[name=pose]").select_option("gesturing")
    page.locator(f"#candidates [data-segment={key}]").click()
    assert editor.people()[1]["segment"] == key

    page.goto(f"{site}/segments/{key}")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Purge").click()
    expect(page.get_by_text("Someone was taken out of this picture")).to_be_visible()


@pytest.mark.slow
def test_a_real_person_is_erased_replaced_and_brought_back(page, walker):
    path, point = walker
    editor = Editor(page, path, 1, link=re.compile("Edit|Place by hand"))
    before, cast = editor.picture(), len(editor.people())
    editor.choose("Erase")
    editor.click(*point)
    erased = editor.picture()
    changed = (erased != before).any(-1)
    assert at(changed, point)
    assert np.abs(erased - before)[200:450, 90:150].mean() > 15
    assert not changed[:60].any()
    with page.expect_download() as started:
        page.get_by_role("link", name="ZIP of PNGs").click()
    assert (
        at(np.asarray(Image.open(io.BytesIO(ZipFile(started.value.path()).read("00-background.png")))), point)
        == at(erased, point)
    ).all()

    editor.press("Undo")
    editor.choose("Replace them")
    editor.click(*point)
    x0, y0, x1, y1 = editor.people()[cast + 1]["box"]
    assert (x0 < point[0] < x1, abs(y0 - 144) < 25, abs(y1 - 503) < 12) == (True, True, True)
    editor.press("Undo")
    assert (editor.picture() == before).all()
