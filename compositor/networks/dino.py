"""Frozen DINOv2 (Oquab et al., 2023), as a grid of patch features."""

from compositor.core.geometry import Array, Size, resize, size_of, size_with_area
from compositor.networks.catalogue import DINO, MOST_PATCHES
from compositor.networks.graph import Graph, graph, has_rough_graphs
from compositor.networks.loading import loaded_once

PATCH = 14


def input_size(size: Size) -> Size:
    """The size at which the network is given a whole photo of this size."""
    area = MOST_PATCHES * PATCH**2
    width, height = size_with_area(size, area, PATCH)
    if width * height <= area:
        return width, height
    width, height = size_with_area(size, area)
    return width - width % PATCH, height - height % PATCH


def sized(image: Array) -> Array:
    return resize(image, input_size(size_of(image)))


class Dino:
    """Whole photos may be described in 8 bits. Crops of people never are, since their features are compared."""

    @loaded_once
    def _for_photos(self) -> Graph:
        return graph("padded-dino", DINO.revision[:12], rough=True) if has_rough_graphs() else self._for_crops

    @loaded_once
    def _for_crops(self) -> Graph:
        return graph("dino", DINO.revision[:12])

    def __call__(self, image: Array) -> Array:
        """For (H, W, 3) uint8 sRGB: patches (rows, columns, 384) that span the image."""
        image = sized(image)
        rows, columns = len(image) // PATCH, image.shape[1] // PATCH
        return self._for_photos(image[None])[0][0, 1 : 1 + rows * columns].reshape(rows, columns, -1)

    def tokens(self, image: Array) -> Array:
        """For (H, W, 3) with sides that are multiples of PATCH: the class token and then the patches."""
        return self._for_crops(image[None])[0][0]
