"""DETR (Carion et al., 2020), which finds COCO's 80 kinds of object."""

import numpy as np

from compositor.core.geometry import Array, Size, resize, size_of, size_with_area
from compositor.networks import weights
from compositor.networks.catalogue import DETR
from compositor.networks.graph import graph

THRESHOLD = 0.7
"""Detections with a lower score are dropped."""
_AREA = 576 * 448
"""Every photo is resized to about this many pixels, near the size of COCO's."""
_STEP = 64
"""Sides are multiples of this, because each new shape costs as much again to prepare."""


def sized(image: Array) -> Array:
    """The image at the size that the network is given."""
    return resize(image, size_with_area(size_of(image), _AREA, _STEP))


class Detr:
    def __init__(self) -> None:
        self.graph = graph("detr", DETR.revision[:12], rough=True)

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: (N, 6) rows of x0, y0, x1, y1 in its pixels, COCO category id and score."""
        return _detections(self.graph(sized(image)[None]), size_of(image))


class BridgedDetr:
    """DETR's transformer on DINOv2's patches, by way of `BridgeNetwork`. It is far quicker, and a little less exact."""

    def __init__(self) -> None:
        self.graph = graph("bridged-detr", f"{DETR.revision[:12]}-{weights.BRIDGE.version}", rough=True)

    def __call__(self, patches: Array, size: Size) -> Array:
        """For the (rows, columns, 384) patches of an image of this size: rows like `Detr`'s."""
        return _detections(self.graph(patches.astype(np.float32)[None]), size)


def _detections(outputs: list[Array], size: Size) -> Array:
    logits, boxes = (output[0] for output in outputs)
    probabilities = np.exp(logits - logits.max(-1, keepdims=True))
    probabilities = probabilities[:, :-1] / probabilities.sum(-1, keepdims=True)
    centres = boxes[:, :2]
    halves = boxes[:, 2:] / 2
    corners = np.hstack([centres - halves, centres + halves]).clip(0, 1) * np.tile(size, 2)
    found = np.column_stack([corners, probabilities.argmax(-1), probabilities.max(-1)]).astype(np.float32)
    return found[found[:, 5] >= THRESHOLD]
