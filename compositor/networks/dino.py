"""Frozen DINOv2 (Oquab et al., 2023), as a grid of patch features."""

from compositor.core.geometry import Array, resize, size_of, size_with_area
from compositor.networks.catalogue import DINO
from compositor.networks.graph import Graph, graph, has_rough_graphs
from compositor.networks.loading import loaded_once

PATCH = 14
AREA = 504 * 378
"""Every photo is resized to about this many pixels: 36 × 27 patches at 4:3."""


def sized(image: Array) -> Array:
    """A whole photo at the size that the network is given."""
    return resize(image, size_with_area(size_of(image), AREA, PATCH))


class Dino:
    """Whole photos may be described in 8 bits. Crops of people never are, since their features are compared."""

    @loaded_once
    def _for_photos(self) -> Graph:
        return graph("dino", DINO.revision[:12], rough=True) if has_rough_graphs() else self._for_crops

    @loaded_once
    def _for_crops(self) -> Graph:
        return graph("dino", DINO.revision[:12])

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: patches (rows, columns, 384) that span the image."""
        image = sized(image)
        return self._for_photos(image[None])[0][0, 1:].reshape(len(image) // PATCH, image.shape[1] // PATCH, -1)

    def tokens(self, image: Array) -> Array:
        """For (H, W, 3) with sides that are multiples of PATCH: the class token and then the patches."""
        return self._for_crops(image[None])[0][0]
