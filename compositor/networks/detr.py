"""DETR (Carion et al., 2020), which finds COCO's 80 kinds of object."""

import numpy as np

from compositor.geometry import Array, size_of
from compositor.networks.catalogue import DETR
from compositor.networks.graph import graph

THRESHOLD = 0.7


class Detr:
    def __init__(self) -> None:
        self.graph = graph("detr", DETR.revision[:12])

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: (N, 6) rows of x0, y0, x1, y1 in its pixels, COCO category id and score."""
        return self.batch([image])[0]

    def batch(self, images: list[Array]) -> list[Array]:
        """The same, for images of one size."""
        logits, boxes = self.graph(np.stack(images))
        chances = np.exp(logits - logits.max(-1, keepdims=True))
        chances = chances[..., :-1] / chances.sum(-1, keepdims=True)
        centres, halves = boxes[..., :2], boxes[..., 2:] / 2
        corners = np.dstack([centres - halves, centres + halves]).clip(0, 1) * (size_of(images[0]) * 2)
        rows = np.dstack([corners, chances.argmax(-1), chances.max(-1)]).astype(np.float32)
        return [found[found[:, 5] >= THRESHOLD] for found in rows]
