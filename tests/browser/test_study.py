import csv

import pytest
from playwright.sync_api import expect

from tests.seeded_study import seed_on_the_site

IS_REAL = "picture.getContext('2d').getImageData(9, 9, 1, 1).data[1] > 100"


@pytest.mark.parametrize("way", ["keyboard", "touch"])
def test_a_study_is_completed_with_a_time_out_and_a_reload(staff_page, site, way):
    page, (id, path) = staff_page, seed_on_the_site(pictures=2, controls=1, seconds=3, id_parameter="PROLIFIC_PID")
    page.set_viewport_size({"width": 360, "height": 640} if way == "touch" else {"width": 1280, "height": 800})
    page.goto(f"{site}{path}?PROLIFIC_PID=abc&STUDY_ID=1&SESSION_ID=2")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    for number in range(1, 9):
        expect(page.locator("#count")).to_contain_text(f"{number} of 8")
        expect(page.locator("#real")).to_be_enabled()
        real = page.evaluate(IS_REAL)
        if number == 2:
            expect(page.get_by_text("Out of time.")).to_be_visible()
        elif number == 3:
            page.reload()
            page.get_by_role("button", name="Go on").click()
        elif way == "touch":
            expect(page.locator("#fake")).to_be_in_viewport(ratio=1)
            page.locator("#real" if real else "#fake").tap()
        else:
            page.keyboard.press("r" if real else "F")
        if number == 1:
            expect(page.get_by_text("Right: that one was")).to_be_visible()
    expect(page.get_by_role("link", name="Return to Prolific")).to_have_attribute(
        "href", "https://app.prolific.com/submissions/complete?cc=C0DE"
    )

    page.goto(f"{site}/studies/{id}")
    expect(page.get_by_text("0.000 ± 0.000")).to_be_visible()
    with page.expect_download() as started:
        page.get_by_role("link", name="every judgment").click()
    rows = list(csv.DictReader(started.value.path().open(encoding="utf-8-sig")))
    assert [row["answer"] == row["truth"] for row in rows] == [True, False, False, *[True] * 5]
    assert {row["status"] for row in rows} == {"passed"}
