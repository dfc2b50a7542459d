from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import TypeAdapter

from compositor.compose import with_plane
from compositor.core.document import Brief, Document
from compositor.core.geometry import Box, size_of
from compositor.core.light import Light
from compositor.core.photo import Photo
from compositor.editing import AnyEdit
from compositor.editing.context import EditContext
from compositor.render.picture import Renderer
from tests import staging


class PoolWithPictures(staging.ListPool):
    """Also holds erasures' patches, and cut-outs that are not plain figures."""

    def __init__(self, size):
        super().__init__(staging.candidate(str(number)) for number in range(size))
        self.pictures = {}

    def keep(self, rgba):
        name = f"patch-{len(self.pictures)}"
        self.pictures[name] = rgba
        return name

    def cutout(self, name):
        return self.pictures[name] if name in self.pictures else super().cutout(name)


class Editing:
    """A document of a staged scene, in which the real people fill these boxes."""

    def __init__(self, people=(), pixels=None, pool_size=8):
        scene = staging.scene(people=people, pixels=pixels)
        scene.networks.sam = SimpleNamespace()
        self.pool = PoolWithPictures(pool_size)
        self.photo = Photo(scene.view)
        self.context = EditContext(scene, self.pool, lambda: self.photo, self.pool.keep)
        empty = Document(width=640, height=480, brief=Brief(people=1), people=[], light=Light())
        self.document = with_plane(empty, scene)

    def apply(self, *edits):
        for edit in TypeAdapter(list[AnyEdit]).validate_python(edits):
            self.document = edit.apply(self.document, self.context)
        return self.document

    def picture(self):
        return Renderer(self.pool.cutout).render(self.document, self.photo).pixels


@pytest.fixture(scope="module")
def editing():
    """`Editing`, with Segment Anything stood in for: a person is their box, and an object a square at the click."""

    def outline(networks, image, box, side):
        window = box.snapped(size_of(image))
        return window, np.ones(window.crop(image).shape[:2])

    def object_at(sam, image, point, detected):
        mask = np.zeros(image.shape[:2], bool)
        Box(*point, *point).padded(40, 40).crop(mask)[:] = True
        return mask

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("compositor.editing.erasing.outline", outline)
        patch.setattr("compositor.editing.objects.object_at", object_at)
        yield Editing
