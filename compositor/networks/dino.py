"""Frozen DINOv2 (Oquab et al., 2023), as a grid of patch features."""

from compositor.core.geometry import Array, resize, size_of, size_with_area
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
        width, height = size_with_area(size_of(image), AREA, PATCH)
        return self.tokens(resize(image, (width, height)))[1:].reshape(height // PATCH, width // PATCH, -1)

    def tokens(self, image: Array) -> Array:
        """For (H, W, 3) with sides that are multiples of PATCH: the class token and then the patches."""
        return self.graph(image[None])[0][0]
