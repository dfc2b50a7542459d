"""Gives a person as much fine detail as a real one would have in their place."""

import math

import cv2
import numpy as np

from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.texture import edge_width, ridge_width, ridges_of
from compositor.core.geometry import Array, Box, Transform, planar, resize, size_of, size_within, warp
from compositor.lighting.measured import measured
from compositor.render.colour import luma

_SHARPEN = (0.4, 1.0)
"""The least amount of sharpening, which undoes the resampling, and the most, beyond which JPEG blocks would show."""
_CRISPEST_EDGE = 0.316
"""The least `edge_width` that can be measured, which most photos have."""
_SOFT_EDGE = 0.5
"""Edges that are wider than this are out of focus. By eye."""
_CELLS = 160
"""Along the longer side of the grid on which a view's detail is kept."""
_TALLEST = 320
"""Only this many rows of a person are measured."""


def _bands(grey: Array) -> Array:
    """(2, H, W): the finest detail of an (H, W) float32 picture from 0 to 255, and slightly coarser detail."""
    middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2))
    return np.stack([grey - middle, middle - coarse])


def _crispness(energies: Array) -> float:
    """From (2, ...) squares of `_bands`: the log of the ratio of the first to the second. Higher is sharper."""
    finest, coarser = energies.reshape(2, -1).mean(1).tolist()
    return math.log((finest + 0.05) / (coarser + 0.05)) / 2


def around(box: Box) -> Box:
    """The part of a picture that is about as far away, and so as much in focus, as a person in this box."""
    return Box(box.x0, box.y1 - 0.6 * box.height, box.x1, box.y1 + 0.08 * box.height).padded(box.height + 8, 4)


def detail_of(rgb: Array, inside: Array) -> tuple[float, float]:
    """The log of `edge_width`, and the crispness, of those (H, W, 3) uint8 pixels that are in a bool mask."""
    return _detail(ridges_of(rgb, inside), np.square(_bands(luma(rgb.astype(np.float32)))[:, inside]))


def _detail(ridges: Array, energies: Array) -> tuple[float, float]:
    return math.log(max(ridge_width(ridges), _CRISPEST_EDGE)), _crispness(energies)


def _detail_at(scene: Scene, box: Box) -> list[float]:
    """The `detail_of` the whole view, and of a box of it. The view is filtered once, for all who stand in it."""

    def measure() -> Arrays:
        ridges = scene.ridges
        cells = size_within(scene.size, _CELLS)
        energies = np.stack(
            [resize(band, cells) for band in np.square(_bands(luma(planar(scene.view).astype(np.float32))))]
        )
        return {"ridges": ridges, "energies": energies, "whole": np.array(_detail(ridges, energies))}

    kept = scene.once("detail", "2", measure)
    ridges, energies = kept["ridges"], kept["energies"]
    x, y = ridges[:, :2].T
    cells = size_of(energies[0])
    rows, columns = Transform.between(scene.size, cells).box(box).slices(cells)
    near = ridges[(x >= box.x0) & (x < box.x1) & (y >= box.y0) & (y < box.y1)]
    return [*kept["whole"], *_detail(near, energies[:, rows, columns])]


def matched_detail(scene: Scene, box: Box, cutout: Array) -> tuple[float, float]:
    """The blur's sigma, in the view's pixels, and the amount of sharpening that match a person to their surroundings.

    `cutout` is (h, w, 4) uint8, to be drawn in `box` of the view. At most one of the two is above 0. Smooth ground
    lacks detail too, so only soft edges count as a sign of blur.
    """
    log_edge, wanted = np.array([*_detail_at(scene, around(box)), 1]) @ measured()["detail"]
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
    bands = _bands(np.where(mask > 0.5, grey, outside))
    # Sharpening adds some of the finest band.
    own, added = (both.reshape(2, -1).compress(inside.ravel(), 1) for both in (bands, _bands(bands[0])))
    results = [_crispness(np.square(own + sharpen * added)) for sharpen in _SHARPEN]
    return 0, float(np.interp(wanted, np.maximum.accumulate(results), _SHARPEN))
