"""Keeps erased people from being cast again, when the pool was cut from the very photo that is being edited."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from compositor.analysis.ground_map import detections
from compositor.analysis.scene import Scene
from compositor.core.document import Document
from compositor.core.geometry import Array, Box, resize, size_of
from compositor.editing.context import EditContext
from compositor.where.layout import Constraints
from compositor.who.pool import Candidate, Pool, Query

SAME_PERSON = 0.88
"""The `likeness` from which a cut-out is taken to be of the person in the photo.

Measured with jittered boxes: 100 starter people scored 0.90 or more in their own photos, and 99% of 300 pairs with
another's photo scored 0.83 or less.
"""
_HEIGHT = 48
"""People are compared at this height, in pixels."""
_SCALES = np.geomspace(0.8, 1.25, 15)
"""A cut-out's height over the detector's box, which may take in or leave out a hat or a board. By eye."""


@dataclass(frozen=True)
class _PoolWithout:
    pool: Pool
    segments: frozenset[str]

    def search(self, query: Query) -> list[Candidate]:
        return self.pool.search(replace(query, exclude=query.exclude | self.segments))

    def cutout(self, name: str) -> Array:
        return self.pool.cutout(name)


def without_erased(document: Document, context: EditContext, cast: Callable[[EditContext], Document]) -> Document:
    """The result of `cast`, which is run again on a smaller pool for as long as it adds someone who was erased."""
    if not (erased := _erased_people(document, context.scene)):
        return cast(context)
    while True:
        result = cast(context)
        returned = frozenset(
            person.segment
            for person in result.people
            if person not in document.people
            and any(likeness(context.pool.cutout(person.cutout), context.scene.view, b) > SAME_PERSON for b in erased)
        )
        if not returned:
            return result
        context = replace(context, pool=_PoolWithout(context.pool, returned))


def likeness(cutout: Array, image: Array, box: Box) -> float:
    """The best correlation, up to 1, of an (h, w, 4) cut-out with what an (H, W, 3) image shows at about `box`."""
    window = box.padded(0.3 * box.height, 0.3 * box.height).crop(image)
    if not window.size or box.height < 1:
        return 0
    columns, rows = (max(round(side * _HEIGHT / box.height), 1) for side in size_of(window))
    window = resize(window, (columns, rows)).astype(np.float32)
    # Room for a cut-out that reaches the photo's edge.
    window = cv2.copyMakeBorder(window, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    aspect = cutout.shape[1] / len(cutout)
    best = 0.0
    for height in np.rint(_HEIGHT * _SCALES).astype(int).tolist():
        small = resize(cutout, (max(round(height * aspect), 1), height))
        solid = (small[..., 3] > 240).astype(np.uint8)
        if solid.any() and height <= len(window) and small.shape[1] <= window.shape[1]:
            scores = cv2.matchTemplate(window, small[..., :3].astype(np.float32), cv2.TM_CCOEFF_NORMED, mask=solid)
            # Where either is of one flat colour, the correlation is a division by zero.
            best = max(best, float(scores[np.abs(scores) <= 1.001].max(initial=0)))
    return best


def _erased_people(document: Document, scene: Scene) -> list[Box]:
    """The detector's boxes of the real people who were erased, in the view's pixels."""
    remaining = detections(scene, Constraints.by(document, scene).erased)
    return [box for name, box in detections(scene) if (name, box) not in remaining]
