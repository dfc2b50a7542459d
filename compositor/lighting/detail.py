"""Gives a person as much fine detail as a real one would have in their place."""

import math

import cv2
import numpy as np

from compositor.analysis.scene import Scene
from compositor.analysis.texture import edge_width
from compositor.core.geometry import Array, Box, warp
from compositor.lighting.measured import measured
from compositor.render.colour import luma

_SHARPEN = (0.4, 1.0)
"""The least amount of sharpening, which undoes the resampling, and the most, beyond which JPEG blocks would show."""
_CRISPEST_EDGE = 0.316
"""The least `edge_width` that can be measured, which most photos have."""
_SOFT_EDGE = 0.5
"""Edges that are wider than this are out of focus. By eye."""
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


def detail_of(rgb: Array, inside: Array | None = None) -> tuple[float, float]:
    """The log of `edge_width`, and the `crispness`, of (H, W, 3) uint8 pixels, or of those in a bool mask."""
    return math.log(max(edge_width(rgb, inside), _CRISPEST_EDGE)), crispness(luma(rgb.astype(np.float32)), inside)


def matched_detail(scene: Scene, box: Box, cutout: Array) -> tuple[float, float]:
    """The blur's sigma, in the view's pixels, and the amount of sharpening that match a person to their surroundings.

    `cutout` is (h, w, 4) uint8, to be drawn in `box` of the view. At most one of the two is above 0. Smooth ground
    lacks detail too, so only soft edges count as a sign of blur.
    """
    whole = scene.once("detail", "1", lambda: {"whole": np.array(detail_of(scene.view))})["whole"]
    near = detail_of(around(box).crop(scene.view))
    log_edge, wanted = np.array([*whole, *near, 1]) @ measured()["detail"]
    # A quarter of a pixel off the grid: the resampling that a person meets on average.
    place = Box.from_xywh(0.25, 0.25, max(box.width, 2), max(box.height, 2))
    drawn = warp(cutout, place, Box(0, 0, math.ceil(place.x1), min(math.ceil(place.y1), _TALLEST)))
    inside = cv2.erode(drawn[..., 3], np.ones((3, 3))) > 0.9 * cutout[..., 3].max()
    if inside.sum() < 30:
        return 0, _SHARPEN[0]
    if (edge := math.exp(log_edge)) > _SOFT_EDGE:
        return math.sqrt(max(edge**2 - edge_width(drawn[..., :3], inside) ** 2, 0)), 0
    grey = luma(drawn.astype(np.float32))
    mask = drawn[..., 3] / np.float32(255)
    # The body's colours are spread outwards, or its outline would count as detail.
    outside = cv2.GaussianBlur(grey * mask, (0, 0), 2) / (cv2.GaussianBlur(mask, (0, 0), 2) + 1e-3)
    grey = np.where(mask > 0.5, grey, outside)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 1)
    results = [crispness(grey + sharpen * detail, inside) for sharpen in _SHARPEN]
    return 0, float(np.interp(wanted, np.maximum.accumulate(results), _SHARPEN))
