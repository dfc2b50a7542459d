import csv

import pytest
from playwright.sync_api import expect

from tests.prolific import APP, Prolific
from tests.seeded_study import seed_on_the_site

IS_REAL = "picture.getContext('2d').getImageData(9, 9, 1, 1).data[1] > 100"
TRIALS = 8
TIMED_OUT = 2
RELOADED = 3


@pytest.fixture
def visitor(site, browser):
    """A page in a browser of its own, which can reach only the site. It must raise no error."""
    with browser.new_context(has_touch=True) as context:
        context.set_default_timeout(60_000)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        context.route(lambda url: not url.startswith(site), lambda route: route.abort())
        yield context.new_page()
        assert errors == []


def arrive(page, prolific):
    submission = prolific.start()
    page.goto(f"{APP}/start")
    page.get_by_role("link", name="Open study").click()
    return submission


def take_part(page, answer, with_mishaps=False):
    """Consent, and give every right answer. The mishaps are a time-out and a reload."""
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    for number in range(1, TRIALS + 1):
        expect(page.locator("#count")).to_contain_text(f"{number} of {TRIALS}")
        expect(page.locator("#real")).to_be_enabled()
        if with_mishaps and number == TIMED_OUT:
            expect(page.get_by_text("Out of time.")).to_be_visible()
        elif with_mishaps and number == RELOADED:
            page.reload()
            page.get_by_role("button", name="Go on").click()
        else:
            answer(page.evaluate(IS_REAL))
        if number == 1:
            expect(page.get_by_text("Right: that one was")).to_be_visible()
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page.get_by_text("Submission received")).to_be_visible()


def downloaded(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return list(csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines()))


@pytest.mark.slow
def test_prolific_sends_participants_who_come_back_and_are_paid(staff_page, visitor, site):
    id, _ = seed_on_the_site(pictures=2, controls=1, opinions=1, seconds=5, id_parameter="PROLIFIC_PID")
    staff_page.goto(f"{site}/studies/{id}")
    prolific = Prolific(staff_page.locator(".address code").inner_text(), "C0DE")
    visitor.route(f"{APP}/**", prolific.answer)
    for page in (visitor, staff_page):
        page.on("dialog", lambda dialog: dialog.accept())

    def tap(real):
        expect(visitor.locator("#fake")).to_be_in_viewport(ratio=1)
        visitor.locator("#real" if real else "#fake").tap()

    # All four share one browser.
    leaving = arrive(visitor, prolific)
    visitor.get_by_role("button", name="I agree").click()
    visitor.get_by_role("button", name="Withdraw").click()
    expect(visitor.get_by_text("return your submission")).to_be_visible()
    prolific.give_back(leaving)
    typing = arrive(visitor, prolific)
    take_part(visitor, lambda real: visitor.keyboard.press("r" if real else "F"), with_mishaps=True)
    visitor.set_viewport_size({"width": 360, "height": 640})
    tapping = arrive(visitor, prolific)
    take_part(visitor, tap)
    too_late = arrive(visitor, prolific)
    expect(visitor.get_by_text("has all the participants")).to_be_visible()
    prolific.give_back(too_late)

    staff_page.get_by_role("button", name="Close").click()
    expect(staff_page.get_by_text("0.000 ± 0.000")).to_have_count(2)
    visitor.goto(prolific.link(tapping))
    visitor.get_by_role("button", name="Withdraw").click()
    expect(visitor.get_by_text("your answers were deleted")).to_be_visible()

    judgments = downloaded(staff_page, "every judgment")
    assert [int(row["position"]) for row in judgments if row["answer"] != row["truth"]] == [TIMED_OUT, RELOADED]
    assert [row["status"] for row in judgments] == ["passed"] * TRIALS
    payments = downloaded(staff_page, "the list for payment")
    assert {row["id"]: row["session"] for row in payments} == {s.participant: s.id for s in (leaving, typing, tapping)}
    prolific.bulk_approve([row["session"] for row in payments if row["finished"] == "1"])
    assert [one.status for one in prolific.submissions] == ["RETURNED", "APPROVED", "APPROVED", "RETURNED"]
