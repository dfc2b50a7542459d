"""A document that 0.3.0 saved, with the picture that 0.3.0 drew of it on plain grey."""

from pathlib import Path

import numpy as np
from PIL import Image

from compositor.core.document import Document
from compositor.core.photo import Photo
from compositor.render.picture import Renderer

FOLDER = Path(__file__).with_name("release_0_3_0")


def saved():
    return Document.model_validate_json((FOLDER / "document.json").read_bytes())


def test_it_is_drawn_as_it_was():
    cutout, then = (np.asarray(Image.open(FOLDER / name)) for name in ("cutout.png", "picture.png"))
    now = Renderer(lambda _: cutout).render(saved(), Photo(np.full_like(then, 150))).pixels
    assert np.abs(now.astype(int) - then).max() <= 2


def test_it_takes_the_newer_edits(editing):
    session = editing()
    session.document = saved().resized(session.photo.size)
    document = session.apply(
        {"op": "stature", "person": 1, "metres": 1.5},
        {"op": "finish", "saturation": 0.5},
        {"op": "crowd", "points": [(250, 260)], "radius": 40, "density": 0.05},
    )
    assert document.metres_of(document.people[0]) == 1.5
    assert len(document.summary()["people"]) > 3
    assert {person.retouch.saturation for person in document.people} == {0.5}
