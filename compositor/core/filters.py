"""Image filters that OpenCV's main package lacks."""

import cv2

from compositor.core.geometry import Array


def guided(values: Array, guide: Array, radius: int, softness: float) -> Array:
    """A coarse (H, W) float32 map with its edges moved onto those of a guide image (He et al., 2010).

    Steps in the (H, W) `guide` that are smaller than `softness` do not count as edges.
    """

    def mean(image: Array) -> Array:
        return cv2.blur(image, (2 * radius + 1,) * 2)

    level = mean(guide)
    average = mean(values)
    gain = (mean(guide * values) - level * average) / (mean(guide * guide) - level**2 + softness**2)
    return mean(gain) * guide + mean(average - gain * level)
