import io

import numpy as np
import pytest
import tifffile
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.boxes import GROUND, View
from tests.drawings import saved
from webapp.compositions.models import Composition, Patch

VIEW = View(height=3)


def depth_pass(metres=None):
    content = io.BytesIO()
    tifffile.imwrite(content, VIEW.depth([GROUND]) if metres is None else metres)
    return SimpleUploadedFile("depth.tif", content.getvalue())


@pytest.fixture
def tell(client, finished):
    def tell(**fields):
        revision = Composition.objects.get().current_id
        return client.post(f"/api/compositions/{finished.id}/known", {"revision": revision, **fields})

    return tell


def test_an_upload_takes_all_that_the_renderer_knows(upload, work, client):
    right_half = np.zeros((240, 320), np.uint8)
    right_half[130:, 160:] = 255
    ground = SimpleUploadedFile("ground.png", saved(right_half, "PNG"))
    answer = upload(focal=30, sun="200, 1.5", ground=ground, depth=depth_pass(), cast=["pose=walking"])
    assert answer.status_code == 303
    work()
    url = f"/api/compositions/{Composition.objects.get().id}"
    state = client.get(url).json()
    assert state["document"]["plane"][:2] == pytest.approx([360, 1.7 / 3], rel=0.02)
    assert [state["document"]["light"][name] for name in ("direction", "length")] == [200, 1.5]
    assert [(person["foot"][0] > 480, person["tags"]["pose"]) for person in state["people"]] == [(True, "walking")] * 2
    assert [patch.file.name for patch in Patch.objects.all()] == [state["document"]["known"]["depth"]]
    assert client.get(f"{url}/people/1/candidates").json()["items"]


def test_telling_resizes_everybody_and_keeps_what_is_left_out_until_it_is_forgotten(tell, finished):
    before = finished.current.document
    state = tell(horizon=100, camera_height=3.4).json()
    assert state["document"]["plane"][:2] == pytest.approx([100, 0.5], rel=0.1)
    assert [p["metres"] for p in state["people"]] == pytest.approx([p["metres"] for p in before.summary()["people"]])
    assert [p["box"] for p in state["people"]] != [p["box"] for p in before.summary()["people"]]
    assert tell(sun="30,1").json()["document"]["known"]["horizon"] == 100
    forgotten = tell(forget=["horizon", "camera_height", "sun"]).json()["document"]
    assert forgotten["plane"] == pytest.approx(list(before.plane)[:2])


def test_what_is_wrong_is_named_and_leaves_nothing_behind(tell, finished):
    size = Composition.objects.get().size
    for fields, status, words in [
        ({"focal": 2}, 400, "greater than or equal to 8"),
        ({"sun": "west"}, 400, "DIRECTION,LENGTH"),
        ({"forget": "people"}, 400, "forget"),
        ({"depth": depth_pass(np.ones((50, 50), np.float32))}, 422, "The depth pass cannot be used"),
        ({"ground": SimpleUploadedFile("ground.png", b"text")}, 422, "The ground mask cannot be used"),
    ]:
        answer = tell(**fields)
        assert (answer.status_code, words in answer.text) == (status, True), answer.text
    now = Composition.objects.get()
    assert (now.current, now.size, Patch.objects.count()) == (finished.current, size, 0)
