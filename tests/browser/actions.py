"""What a user does in the browser."""

import json

import numpy as np
from PIL import Image
from playwright.sync_api import expect


def download(page, format="PNG"):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {format}").click()
    return np.asarray(Image.open(started.value.path())).astype(int)


class Editor:
    """The editor, open on a new upload. Points are in the photo's pixels."""

    def __init__(self, page, path, people, link="Edit"):
        self.page, self.photo = page, np.asarray(Image.open(path)).astype(int)
        page.locator("input[name=photo]").set_input_files(path)
        page.get_by_label("People", exact=True).fill(str(people))
        page.get_by_role("button", name="Add people").click()
        page.get_by_role("link", name=link, exact=True).click()
        self.saved()

    def saved(self):
        expect(self.page.locator("#status")).to_have_text("Saved")

    def state(self):
        self.saved()
        return self.page.evaluate("fetch(editor.dataset.url).then((answer) => answer.json())")

    def send(self, **edit):
        """Make an edit through the API, and show the result."""
        headers = {"X-CSRFToken": self.page.locator("#editor").get_attribute("data-csrf")}
        script = """([headers, body]) => fetch(`${editor.dataset.url}/edits`, { method: "POST", headers, body })
            .then((answer) => answer.ok)"""
        assert self.page.evaluate(
            script, [headers, json.dumps({"revision": self.state()["revision"], "edits": [edit]})]
        )
        self.page.reload()
        self.saved()

    def people(self):
        return {person["id"]: person for person in self.state()["people"]}

    def picture(self):
        self.saved()
        expect(self.page.locator("#message")).to_be_hidden()
        return download(self.page)

    def added(self):
        """(H, W) bool: where the downloaded picture plainly differs from the photo."""
        return np.abs(self.picture() - self.photo).max(-1) > 25

    def on_screen(self, x, y):
        script = "([x, y]) => (({ x, y }) => [x, y])(new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()))"
        self.page.locator("#stage").scroll_into_view_if_needed()
        return self.page.evaluate(script, [x, y])

    def click(self, x, y):
        self.page.mouse.click(*self.on_screen(x, y))
        self.saved()

    def drag(self, start, end, release=True):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=4)
        if release:
            self.page.mouse.up()
            self.saved()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.saved()

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).check()

    def slide(self, name, value):
        self.page.get_by_role("slider", name=name).fill(str(value))
        self.saved()


def chest(person):
    x0, y0, x1, y1 = person["box"]
    return round((x0 + x1) / 2), round(y0 + 0.35 * (y1 - y0))


def height(person):
    return person["box"][3] - person["box"][1]


def at(pixels, point):
    return pixels[round(point[1]), round(point[0])]
