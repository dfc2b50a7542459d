"""Segment Anything 2.1 (Ravi et al., 2024), run on a small grid."""

import threading
from typing import NamedTuple

import numpy as np

from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of
from compositor.networks import weights
from compositor.networks.catalogue import SAM
from compositor.networks.graph import Graph, graph
from compositor.networks.loading import loaded_once

_WINDOW = 224
"""Sides are multiples of the attention window, so that nothing is padded."""
_FEWEST_WINDOWS = 2
"""Along each side. With one, masks are much worse."""
_CORNERS = (2, 3)
"""SAM's labels for a box's top left and bottom right."""


class Look(NamedTuple):
    """An image, as the encoder saw it."""

    size: Size
    transform: Transform
    """From the image's pixels to the encoder's."""
    features: list[Array]
    """(1, rows, columns, channels), at a quarter, an eighth and a sixteenth of the encoder's resolution."""

    def inputs(self, boxes: Array | None, points: Array | None = None, labels: Array | None = None) -> list[Array]:
        """For a decoder: the features, and then the (1, P, N, 3) x, y and label of each prompt's points and corners."""
        marks = []
        if points is not None:
            marks.append(np.dstack([points, np.ones(points.shape[:2]) if labels is None else labels]))
        if boxes is not None:
            marks.append(np.dstack([boxes.reshape(-1, 2, 2), np.tile(_CORNERS, (len(boxes), 1))]))
        prompts = np.hstack(marks) * [*self.transform[:2], 1]
        return [*self.features, prompts[None].astype(np.float32)]


class Sam:
    """Embed once with `look_at`, then ask for `masks` many times. Each thread has its own current image."""

    def __init__(self) -> None:
        self._encode = graph("sam", SAM.revision[:12])
        self._thread = threading.local()

    @property
    def current(self) -> Look:
        return self._thread.look

    def look_at(self, image: Array, longest: int = 672) -> None:
        """Embed an (H, W, 3) uint8 sRGB image, resized to about `longest` pixels."""
        size = size_of(image)
        width, height = (max(round(side * longest / max(size) / _WINDOW), _FEWEST_WINDOWS) * _WINDOW for side in size)
        features = [np.moveaxis(level, 1, -1).copy() for level in self._encode(resize(image, (width, height))[None])]
        self._thread.look = Look(size, Transform.between(size, (width, height)), features)

    def propose(self, boxes: Array | None, points: Array | None, labels: Array | None = None) -> tuple[Array, Array]:
        """For P prompts, each a box (P, 4), points (P, N, 2) or both: (P, 3, h, w) logits and SAM's (P, 3) scores.

        The logits span the image at a quarter of the size that it was looked at. A label of 0 puts a point outside.
        """
        logits, scores = self._decode(*self.current.inputs(boxes, points, labels))
        return logits[0], scores[0]

    def masks(self, box: Box | None, points: Array, labels: Array | None = None) -> Array:
        """SAM's three proposals for a box, if any, and (N, 2) points, as (3, H, W) logits."""
        logits, _ = self.propose(
            boxes=np.array([box]) if box else None,
            points=points[None] if len(points) else None,
            labels=None if labels is None else labels[None],
        )
        return np.stack([resize(proposal, self.current.size) for proposal in logits[0]])

    def person(self, box: Box) -> Array:
        """The (H, W) logits of the person in a box, by our tuned decoder."""
        logits, _ = self._decode_person(*self.current.inputs(np.array([box])))
        return resize(logits[0, 0, 0], self.current.size)

    @loaded_once
    def _decode(self) -> Graph:
        return graph("sam-decoder", SAM.revision[:12], exact=True)

    @loaded_once
    def _decode_person(self) -> Graph:
        return graph("person-decoder", f"{SAM.revision[:12]}-{weights.OUTLINER.version}", exact=True)
