"""An architect's job, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import Editor, chest


@pytest.mark.slow
def test_a_crowd_is_cast_painted_dragged_and_finished(page, lawn):
    page.get_by_text("What your renderer knows").click()
    page.get_by_label("Horizon").fill("100")
    page.get_by_label("Camera height").fill("12")
    editor = Editor(page, lawn, 1)
    page.get_by_text("Who is cast").click()
    page.get_by_role("checkbox", name="walking").check()
    editor.saved()
    editor.choose("Crowd")
    page.get_by_label("People a square metre").select_option("0.25")
    page.get_by_label("Brush size").fill("70")
    editor.drag((100, 560), (860, 560))
    first, *crowd = sorted(editor.people().values(), key=lambda person: person["id"])
    assert len(crowd) > 24
    assert {person["tags"]["pose"] for person in crowd} == {"walking"}

    editor.choose("People")
    nearest = max([first, *crowd], key=lambda person: person["foot"][1])
    x, y = chest(nearest)
    editor.drag((x, y), (x, y - 40), release=False)
    expect(page.locator("#draft > image[data-key^=person]")).to_have_count(1)
    page.mouse.up()
    assert editor.people()[nearest["id"]]["foot"][1] == pytest.approx(nearest["foot"][1] - 40, abs=3)

    editor.choose("Finish")
    editor.slide("Warmth", 0.5)
    editor.drag((2, 2), (480, 718))
    editor.slide("Opacity", 0.5)
    for person in editor.state()["document"]["people"]:
        assert person["retouch"]["warmth"] == 0.5
        if abs(person["foot"][0] - 480) > 5:
            assert person["retouch"]["opacity"] == (0.5 if person["foot"][0] < 480 else 1)

    page.get_by_text("What your renderer knows").click()
    page.get_by_label("Camera height").fill("")
    editor.press("Apply")
    known = editor.state()["document"]["known"]
    assert (known["horizon"], known["camera_height"]) == (100, None)
