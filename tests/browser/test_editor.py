"""Each edit, made in a browser and checked in the downloaded picture."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from compositor.core.geometry import Box
from tests import drawings
from tests.browser.actions import Editor, at, chest, download, height

FOOT = (480, 600)


def with_one_person(page, path, foot=FOOT):
    editor = Editor(page, path, 1)
    editor.click(*chest(editor.people()[1]))
    editor.press("Remove")
    assert not editor.added().any()
    editor.click(*foot)
    return editor


@pytest.fixture
def editor(page, lawn):
    """Person 1 stands at FOOT."""
    return with_one_person(page, lawn)


def assert_drawn(editor, person):
    top_half = editor.added()[: round(person["box"][1] + height(person) / 2)]
    assert Box.around(top_half)[:3] == pytest.approx(person["box"][:3], abs=4)


def test_add_drag_scale_and_flip(editor, page):
    first = editor.people()[1]
    assert first["foot"] == pytest.approx(FOOT, abs=2)
    assert_drawn(editor, first)

    x, y = chest(first)
    editor.drag((x, y), (x - 200, y - 150), release=False)
    sketched = float(page.locator("#draft [data-key=person1]").get_attribute("height"))
    expect(page.locator("#draft")).to_be_visible()
    page.mouse.up()
    moved = editor.people()[1]
    assert moved["foot"] == pytest.approx((FOOT[0] - 200, FOOT[1] - 150), abs=3)
    assert sketched == pytest.approx(height(moved), abs=1)
    assert sketched < 0.8 * height(first)
    assert_drawn(editor, moved)

    knob = [float(page.locator("[data-handle=scale]").get_attribute(name)) for name in ("cx", "cy")]
    editor.drag(knob, (knob[0], knob[1] - 60))
    assert height(editor.people()[1]) == pytest.approx(height(moved) + 60, abs=3)
    assert_drawn(editor, editor.people()[1])

    before, box = editor.picture(), Box(*editor.people()[1]["box"])
    editor.press("Flip")
    badge = Box(
        box.x0 + 0.15 * box.width, box.y0 + 0.22 * box.height, box.x0 + 0.25 * box.width, box.y0 + 0.26 * box.height
    )
    assert np.abs(badge.crop(editor.picture()) - badge.crop(before)).mean() > 20


@pytest.mark.slow
def test_the_order_of_depth_follows_a_drag(editor):
    editor.click(250, 520)
    people = editor.people()
    colours = {id: at(editor.picture(), chest(person)) for id, person in people.items()}
    for foot, nearest in (((480, 560), 1), ((480, 660), 2)):
        second = editor.people()[2]
        grip = np.array(chest(second))
        editor.drag(grip.tolist(), (grip + foot - second["foot"]).tolist())
        seen = at(editor.picture(), chest(people[1]))
        assert min(colours, key=lambda id: np.abs(colours[id] - seen).sum()) == nearest


@pytest.mark.slow
def test_candidates_are_paged_filtered_and_swapped_in(editor, page):
    before, tiles = editor.picture(), page.locator("#candidates button")
    editor.click(*chest(editor.people()[1]))
    expect(tiles).to_have_count(9)
    editor.press("More candidates")
    expect(tiles).to_have_count(18)
    page.get_by_label("Pose", exact=True).select_option("walking")
    page.get_by_label("Facing", exact=True).select_option("left")
    expect(page.get_by_alt_text("Swap in: walking, facing left")).to_have_count(9)
    expect(tiles).to_have_count(9)
    tiles.nth(2).click()
    swapped = editor.people()[1]
    assert swapped["segment"] == tiles.nth(2).get_attribute("data-segment")
    assert (at(editor.picture(), chest(swapped)) != at(before, chest(swapped))).any()
    editor.press("Copy the credits")
    assert swapped["source"] in page.evaluate("navigator.clipboard.readText()")


@pytest.mark.slow
def test_shuffle_keeps_the_locked_and_obeys_zones(editor, page):
    locked, before = editor.people()[1], editor.picture()
    editor.click(*chest(locked))
    editor.press("Lock")
    editor.choose("Zones")
    page.get_by_label("Brush size").fill("50")
    editor.drag((100, 400), (100, 640))
    editor.drag((850, 400), (850, 640))
    editor.choose("May not")
    editor.drag((850, 300), (850, 700))
    page.get_by_label("Ground", exact=True).check()
    expect(page.locator("#overlays image")).to_have_count(3)
    page.locator("#count").fill("2")
    editor.press("Shuffle")
    people = editor.people()
    assert people[1] == locked
    assert people[2]["foot"][0] < 200
    assert (at(editor.picture(), chest(locked)) == at(before, chest(locked))).all()
    assert editor.added()[:, :200].any()
    assert not editor.added()[:, 750:].any()


@pytest.mark.slow
def test_the_horizon_and_a_reference_resize_everybody(editor, page):
    horizon, first = editor.state()["document"]["plane"][0], editor.people()[1]
    editor.choose("Scale")
    editor.drag((200, horizon), (200, 400))
    lowered = editor.people()[1]
    assert height(lowered) / height(first) == pytest.approx((FOOT[1] - 400) / (FOOT[1] - horizon), rel=0.03)
    assert_drawn(editor, lowered)

    page.get_by_label("Height of the reference").fill("3.4")
    editor.drag((800, FOOT[1]), (800, FOOT[1] - 500))
    assert height(editor.people()[1]) == pytest.approx(250, rel=0.03)
    assert_drawn(editor, editor.people()[1])


@pytest.mark.slow
def test_the_scale_is_the_same_in_any_order(editor, page):
    editor.choose("Scale")
    metres, revision = page.get_by_label("Height of the reference"), editor.state()["revision"]
    editor.drag((700, 600), (800, 600))
    expect(page.get_by_role("alert")).to_contain_text("too short")
    metres.fill("")
    editor.drag((800, 700), (800, 450))
    expect(page.get_by_role("alert")).to_contain_text("Height of the reference")
    assert editor.state()["revision"] == revision

    metres.fill("2")
    editor.drag((800, 700), (800, 450))
    metres.fill("1.7")
    metres.press("Enter")
    horizon = editor.state()["document"]["plane"][0]
    page.reload()
    editor.saved()
    editor.choose("Scale")
    editor.drag((200, horizon), (200, 400))
    horizon, slope = editor.state()["document"]["plane"]
    assert (horizon, slope * (700 - horizon)) == pytest.approx((400, 250), abs=4)


@pytest.mark.slow
def test_each_click_on_the_ground_adds_one_person(editor, page):
    page.mouse.dblclick(*editor.on_screen(200, 500))
    assert len(editor.people()) == 2
    editor.click(*chest(editor.people()[1]))
    editor.click(800, 500)
    assert len(editor.people()) == 3
    editor.click(*chest(editor.people()[1]))
    editor.click(-20, 500)
    assert len(editor.people()) == 3
    expect(page.locator("#person")).to_be_hidden()


@pytest.mark.slow
def test_each_sun_slider_changes_its_own_value_alone(editor, page):
    page.get_by_text("Sun and shadows").click()
    editor.slide("Strength", 0)
    editor.slide("Softness", 0.1)
    assert editor.state()["document"]["light"]["strength"] == 0

    revision, slider = editor.state()["revision"], page.get_by_role("slider", name="Strength")
    slider.hover(position={"x": 6, "y": 13})
    track = slider.bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + 80, track["y"] + 13)
    expect(page.locator("#draft")).to_be_visible()
    page.mouse.move(track["x"] - 20, track["y"] + 13)
    page.mouse.up()
    assert editor.state()["revision"] == revision
    assert editor.added().any()


@pytest.mark.slow
def test_the_clean_up_brush(page, tmp_path):
    pixels = drawings.lawn(960, 720)
    cv2.circle(pixels, (100, 680), 8, (250, 0, 250), -1)
    (tmp_path / "litter.png").write_bytes(drawings.saved(pixels, "PNG"))
    editor = Editor(page, tmp_path / "litter.png", 1)
    editor.choose("Erase")
    editor.choose("Clean up")
    expect(page.get_by_label("Brush size")).to_be_visible()
    editor.drag((90, 680), (110, 680))
    red, green, blue = at(editor.picture(), (100, 680))
    assert min(red, blue) < green


@pytest.mark.slow
def test_back_and_forward_show_the_latest_revision(editor, page):
    editor.click(200, 500)
    latest = editor.picture()
    page.go_back()
    expect(page.get_by_alt_text("The photo with 2 added")).to_be_visible()
    assert (download(page) == latest).all()
    page.go_forward()
    expect(page.locator(".person")).to_have_count(2)
    assert (editor.picture() == latest).all()


@pytest.mark.slow
def test_the_editor_says_when_the_server_fails_and_recovers(editor, page):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.route("**/candidates?*", lambda route: route.abort())
    editor.click(*chest(editor.people()[1]))
    expect(page.locator("#candidates-note")).to_have_text("The server cannot be reached.")
    page.unroute("**/candidates?*")
    expect(page.locator("#candidates button")).to_have_count(9)

    page.route("**/edits", lambda route: route.fulfill(status=503, body="<h1>Unavailable</h1>"), times=1)
    editor.press("Remove")
    expect(page.get_by_role("alert")).to_have_text("The server is not answering.")
    assert len(editor.people()) == 1

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/edits", lose_the_answer, times=1)
    editor.click(200, 500)
    expect(page.locator(".person")).to_have_count(2)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert len(sent) == 2

    page.context.clear_cookies()
    page.get_by_label("Style").select_option("white")
    expect(page.get_by_role("alert")).to_contain_text("no longer logged in")


@pytest.mark.slow
def test_a_keyboard_drag_ends_when_the_focus_leaves(editor, page):
    revision = editor.state()["revision"]
    editor.choose("Zones")
    page.locator("#stage").press("Enter")
    expect(page.locator(".stroke")).to_have_count(1)
    page.keyboard.press("Tab")
    assert editor.state()["revision"] == revision


@pytest.mark.slow
def test_the_sun(editor, page):
    def shade():
        return 1 - editor.picture().sum(-1) / editor.photo.sum(-1)

    page.get_by_text("Sun and shadows").click()
    for name, value in (("Direction", 180), ("Length", 0.5), ("Strength", 0.8), ("Softness", 0.002)):
        editor.slide(name, value)
    near, far = (FOOT[0] - 0.3 * height(editor.people()[1]), FOOT[1] - 4), (FOOT[0] - 330, FOOT[1] - 4)
    assert (at(shade(), near), at(shade(), far)) == pytest.approx((0.75, 0), abs=0.1)
    editor.slide("Length", 2)
    sharp = shade()
    assert at(sharp, far) > 0.5
    editor.slide("Softness", 0.12)
    assert (shade()[:, far[0]] > 0.02).sum() > (sharp[:, far[0]] > 0.02).sum() + 10
    editor.slide("Direction", 0)
    assert at(shade(), near) < 0.05 < 0.3 < at(shade(), (2 * FOOT[0] - near[0], near[1]))


@pytest.mark.slow
def test_retouching_and_styles(editor, page):
    point = chest(editor.people()[1])
    ground, plain = at(editor.photo, point), at(editor.picture(), point)
    for style, colour in (("white", [255] * 3), ("dark", [36] * 3), ("translucent", 0.55 * plain + 0.45 * ground)):
        page.get_by_label("Style").select_option(style)
        assert at(editor.picture(), point) == pytest.approx(colour, abs=2)
    page.get_by_label("Style").select_option("photographic")

    editor.click(*point)
    editor.slide("Exposure", -2)
    dark = at(editor.picture(), point)
    assert dark == pytest.approx(plain * 0.25 ** (1 / 2.2), abs=3)
    editor.slide("Warmth", 1)
    warm = at(editor.picture(), point)
    assert warm[0] - warm[2] > dark[0] - dark[2]
    width = editor.added()[point[1]].sum()
    editor.slide("Motion blur", 0.3)
    assert (editor.picture() != editor.photo).any(-1)[point[1]].sum() > width + 50
    editor.slide("Motion blur", 0)
    editor.slide("Opacity", 0.5)
    assert at(editor.picture(), point) == pytest.approx((warm + ground) / 2, abs=2)


@pytest.mark.slow
def test_the_camera_and_the_effects_can_be_set(editor, page):
    for summary in ("Light and ground", "Camera"):
        page.get_by_text(summary, exact=True).click()
    below = round(FOOT[1]) + 12
    before = editor.added()[below].sum()
    editor.slide("Reflection", 1)
    editor.slide("Roll", 10)
    document = editor.state()["document"]
    assert (document["light"]["reflection"], document["camera"][1]) == (1, 10)
    assert editor.added()[below].sum() > before + 10


@pytest.mark.slow
def test_passing_behind_an_object(page, tmp_path):
    pixels = drawings.lawn(960, 720)
    cv2.rectangle(pixels, (400, 330), (560, 620), (190, 30, 30), -1)
    (tmp_path / "box.png").write_bytes(drawings.saved(pixels, "PNG"))
    editor = with_one_person(page, tmp_path / "box.png", (480, 540))
    editor.send(op="scale", person=1, height=260)
    point = chest(editor.people()[1])[0], 380
    assert at(editor.added(), point)

    editor.choose("Behind")
    editor.click(430, 580)
    assert not editor.added()[335:615, 405:555].any()
    assert editor.added()[:325].any()
    editor.choose("Brush out")
    editor.drag((450, 380), (510, 380))
    assert at(editor.added(), point)
    editor.choose("Brush in")
    editor.drag((450, 380), (510, 380))
    assert not at(editor.added(), point)
    before = editor.state()["document"]["occluders"][0]
    editor.drag((100, before["base"]), (140, before["base"] + 30))
    after = editor.state()["document"]["occluders"][0]
    assert after["mask"] != before["mask"]
    assert after["base"] == before["base"]
    editor.choose("Pick")
    editor.drag((100, 620), (100, 500))
    assert at(editor.added(), point)
    editor.press("Undo")
    assert not at(editor.added(), point)
    editor.press("Forget object")
    assert at(editor.added(), point)


@pytest.mark.slow
def test_swapping_the_background_undo_redo_and_reload(editor, page, tmp_path):
    first, person = editor.picture(), editor.people()[1]
    page.get_by_text("Swap the background").click()
    for name, size in (("square.png", (500, 500)), ("dusk.png", (1440, 1080))):
        (tmp_path / name).write_bytes(drawings.saved(dusk := drawings.lawn(*size) // 2, "PNG"))
        page.locator("#background").set_input_files(tmp_path / name)
        if name == "square.png":
            expect(page.get_by_role("alert")).to_contain_text("same view")
    swapped, kept = editor.picture(), editor.people()[1]
    assert (swapped[:50] == dusk[:50]).all()
    assert kept["box"] == pytest.approx([1.5 * edge for edge in person["box"]], abs=0.2)
    assert at(swapped, chest(kept)).sum() < at(first, chest(person)).sum()

    editor.press("Undo")
    state, drawn = editor.state(), page.locator("#picture").inner_html()
    page.reload()
    assert (editor.state(), page.locator("#picture").inner_html()) == (state, drawn)
    assert (editor.picture() == first).all()
    editor.press("Redo")
    assert (editor.picture() == swapped).all()


@pytest.mark.slow
def test_a_stale_tab_overwrites_nothing(editor, page):
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#status")).to_have_text("Saved")
    editor.click(200, 500)
    expected = editor.picture()
    other.get_by_label("Style").select_option("white")
    expect(other.get_by_role("alert")).to_contain_text("another tab")
    expect(other.locator(".person")).to_have_count(2)
    page.reload()
    assert (editor.picture() == expected).all()


@pytest.mark.slow
def test_the_keyboard_alone(editor, page):
    first, keys = editor.people()[1], page.keyboard
    page.get_by_label("Ground", exact=True).focus()
    for key in ("Tab", "Tab", "Shift+ArrowLeft", "Shift+ArrowLeft", "+", "l"):
        keys.press(key)
    assert page.evaluate("getComputedStyle(document.activeElement.firstChild).strokeWidth") == "3px"
    moved = editor.people()[1]
    assert (moved["foot"][0] < first["foot"][0] - 30, height(moved) / height(first)) == (
        True,
        pytest.approx(1.03, abs=0.01),
    )
    assert_drawn(editor, moved)
    page.get_by_role("button", name="Person 1").press("Delete")
    assert editor.people() == {}
    keys.press("Control+z")
    assert editor.people() == {1: moved}
    for key in ("Shift+ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Escape", "Enter"):
        keys.press(key)
    assert at(editor.added(), chest(editor.people()[2]))


@pytest.mark.slow
def test_touch_zoom_and_pan_on_a_phone(editor, page):
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    screen = page.context.new_cdp_session(page)

    def swipe(*fingers):
        for kind, step in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)):
            points = [np.add(a, step * np.subtract(b, a)) for a, b in fingers]
            screen.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def view():
        return [float(value) for value in page.locator("#stage").get_attribute("viewBox").split(",")]

    x, y = chest(editor.people()[1])
    swipe((editor.on_screen(x, y), editor.on_screen(x + 200, y)))
    assert editor.people()[1]["foot"][0] == pytest.approx(FOOT[0] + 200, abs=6)
    assert_drawn(editor, editor.people()[1])

    revision, (x, y) = editor.state()["revision"], editor.on_screen(300, 500)
    swipe(((x - 20, y), (x - 40, y)), ((x + 20, y), (x + 40, y)))
    zoomed = view()
    assert zoomed[2] == pytest.approx(480, rel=0.05)
    swipe(((x, y), (x + 30, y)))
    assert view()[0] < zoomed[0] - 20
    editor.press("Fit")
    assert (view(), editor.state()["revision"]) == ([0, 0, 960, 720], revision)


def test_a_photo_without_ground_offers_placing_by_hand(page, tmp_path):
    (tmp_path / "blank.png").write_bytes(drawings.saved(np.full((300, 400, 3), 250, np.uint8), "PNG"))
    editor = Editor(page, tmp_path / "blank.png", 2, link="Place by hand")
    expect(page.locator("#notes")).to_contain_text("no ground")
    editor.click(200, 250)
    # All of this photo counts as wall, which is dimmed beside a person.
    editor.send(op="effects", contact=0)
    assert_drawn(editor, editor.people()[1])
