"""Frozen DINOv2 (Oquab et al., 2023), as a grid of patch features."""

import numpy as np

from compositor.geometry import Array, resize, size_of, size_with_area
from compositor.networks.catalogue import DINO
from compositor.networks.graph import graph

PATCH = 14
AREA = 504 * 378
"""Every photo is resized to about this many pixels: 36 × 27 patches at 4:3."""


class Dino:
    def __init__(self) -> None:
        self.graph = graph("dino", DINO.revision[:12])

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: patches (rows, columns, 384) that span the image."""
        return self.batch([image])[0]

    def batch(self, images: list[Array]) -> Array:
        """The same, for images of one size."""
        width, height = size_with_area(size_of(images[0]), AREA, PATCH)
        tokens = self.tokens(np.stack([resize(image, (width, height)) for image in images]))
        return tokens[:, 1:].reshape(len(images), height // PATCH, width // PATCH, -1)

    def tokens(self, images: Array) -> Array:
        """For (N, H, W, 3) with sides that are multiples of PATCH: the class token and then the patches."""
        return self.graph(images)[0]
