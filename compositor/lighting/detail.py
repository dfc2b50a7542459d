"""Gives a person as much fine detail as a real one would have in their place."""

import math

import cv2
import numpy as np

from compositor.core.geometry import Array, Box, warp
from compositor.lighting.measured import measured
from compositor.render.colour import luma

_TRIALS = ((1.2, 0), (0.8, 0), (0.5, 0), (0, 0), (0, 0.4), (0, 0.9))
"""Pairs of a blur's sigma and an amount of sharpening, softest first. Beyond the last, JPEG blocks would show."""
_TALLEST = 320
"""Only this many rows of a person are measured."""


def crispness(grey: Array, inside: Array | None = None) -> float:
    """The log of the ratio of the finest detail to slightly coarser detail. Higher is sharper.

    `grey` is (H, W) float32 from 0 to 255. Only pixels in `inside`, an (H, W) bool mask, count.
    """
    fine, middle, coarse = grey, *(cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2))
    bands = [np.square(fine - middle), np.square(middle - coarse)]
    finest, coarser = (float(band.mean() if inside is None else band[inside].mean()) for band in bands)
    return math.log((finest + 0.05) / (coarser + 0.05)) / 2


def around(box: Box) -> Box:
    """The part of a picture that is about as far away, and so as much in focus, as a person in this box."""
    return Box(box.x0, box.y1 - 0.6 * box.height, box.x1, box.y1 + 0.08 * box.height).padded(box.height + 8, 4)


def matched_detail(view: Array, box: Box, cutout: Array) -> tuple[float, float]:
    """The blur's sigma, in the view's pixels, and the amount of sharpening that match a person to their surroundings.

    `view` is (H, W, 3) uint8, and `cutout` is (h, w, 4) uint8, to be drawn in `box`. At most one of the two is above 0.
    """
    # Real people are as crisp as their surroundings, up to a limit that gravel and leaves go beyond.
    wanted = min(crispness(luma(around(box).crop(view).astype(np.float32))), float(measured()["crispest"][0]))
    # A quarter of a pixel off the grid: the resampling that a person meets on average.
    place = Box.from_xywh(0.25, 0.25, max(box.width, 2), max(box.height, 2))
    drawn = warp(cutout, place, Box(0, 0, math.ceil(place.x1), min(math.ceil(place.y1), _TALLEST)))
    inside = cv2.erode(drawn[..., 3], np.ones((5, 5))) > 0.9 * cutout[..., 3].max()
    if inside.sum() < 30:
        return 0, 0
    grey = luma(drawn.astype(np.float32))
    mask = drawn[..., 3] / np.float32(255)
    # The body's colours are spread outwards, or its outline would count as detail.
    outside = cv2.GaussianBlur(grey * mask, (0, 0), 2) / (cv2.GaussianBlur(mask, (0, 0), 2) + 1e-3)
    grey = np.where(mask > 0.5, grey, outside)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 1)
    results = [
        crispness(cv2.GaussianBlur(grey, (0, 0), blur) if blur else grey + sharpen * detail, inside)
        for blur, sharpen in _TRIALS
    ]
    blur, sharpen = (float(np.interp(wanted, np.maximum.accumulate(results), part)) for part in np.transpose(_TRIALS))
    return blur, sharpen
