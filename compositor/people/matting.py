"""From a rough mask to an alpha matte, and from a matte to a cut-out with no fringe."""

from itertools import product

import cv2
import numpy as np
import pymatting

from compositor.core.geometry import Array, Box, Transform, resize, shrink, size_of
from compositor.core.threads import in_threads
from compositor.people.cut import MAX_SIDE, Cut, CutError
from compositor.people.foreground import cut_out

# The settings of `closed_form_matte`. No measurement of each is recorded, so take them as set by eye.
_ROWS = 1500
"""A matte is solved at this many rows, or as near to it as _MAX_ENLARGEMENT allows."""
_MAX_ENLARGEMENT = 2
_BAND = 3.5
"""How far the unknown band reaches to each side of the outline, in the pixels that are solved."""
_TILE = 128
_SOLUTION_WEIGHT = 0.65
_MASK_WEIGHT = 0.35
_ALPHA_FLOOR = 0.25
_ALPHA_SPAN = 0.65
"""Alphas from _ALPHA_FLOOR to this much above it are stretched to run from 0 to 1."""
_KNN_BAND = 2.5


def trimap(mask: Array, band: float) -> Array:
    """(H, W) float: 1 inside a bool mask, 0 outside, and 0.5 within `band` pixels of its outline.

    The centre line of a thin part, such as a wrist, stays 1.
    """
    inside, outside = (cv2.distanceTransform(m.astype(np.uint8), cv2.DIST_L2, 5) for m in (mask, ~mask))
    spine = mask & (inside >= cv2.dilate(inside, np.ones((5, 5)))) & (inside > band / 2)
    return np.where((inside > band) | spine, np.float32(1), np.float32(0.5) * (outside <= band))


def closed_form_matte(image: Array, logits: Array) -> Array:
    """(H, W) uint8 alpha by Levin et al. (2008), for a uint8 image and a mask's logits.

    It is solved in tiles along the outline: for a small person at up to twice the size, where a narrow band still holds
    enough pixels, and for a large one at a smaller size. Where colours cannot tell the person from the background the
    solution is vague, so it is averaged with the mask's own edge and then steepened.
    """
    scale = min(_ROWS / len(image), _MAX_ENLARGEMENT)
    size = (max(round(image.shape[1] * scale), 1), round(len(image) * scale))
    mask = resize(logits, size) > 0
    colours = resize(image, size)
    known = trimap(mask, _BAND)
    solved = np.where(known == 0.5, mask, known).astype(np.float32)

    def solve(tile: Box) -> None:
        wider = tile.padded(4 * _BAND, 4 * _BAND).snapped(size)
        given = wider.crop(known)
        if given.min() == 0 and given.max() == 1:
            matte = pymatting.estimate_alpha_cf(
                wider.crop(colours) / 255, given.astype(float), cg_kwargs={"rtol": 1e-4}
            )
            tile.crop(solved)[:] = Transform.into(wider, size_of(given)).box(tile).crop(matte)

    corners = product(range(0, size[0], _TILE), range(0, size[1], _TILE))
    tiles = (Box.from_xywh(x, y, _TILE, _TILE) for x, y in corners)
    list(in_threads(solve, (tile for tile in tiles if (tile.crop(known) == 0.5).any())))
    # Logits that are finer than `mask` say how much of each of its pixels is covered, which smooths its steps.
    covered = resize((logits > 0).astype(np.float32), size) if len(logits) > len(mask) else mask.astype(np.float32)
    alpha = _SOLUTION_WEIGHT * solved + _MASK_WEIGHT * cv2.GaussianBlur(covered, (0, 0), 1)
    steep = (alpha - _ALPHA_FLOOR) / _ALPHA_SPAN
    if scale < 1:
        # Enlarged before it is clipped, the edge stays crisp and has no steps.
        return _to_uint8(cv2.resize(steep, size_of(image), interpolation=cv2.INTER_CUBIC))
    return _to_uint8(resize(steep.clip(0, 1), size_of(image)))


def knn_matte(image: Array, mask: Array) -> Array:
    """(H, W) uint8 alpha by Chen et al. (2013), the matting of the paper's section 5.3."""
    return _to_uint8(pymatting.estimate_alpha_knn(image / 255, trimap(mask, _KNN_BAND).astype(float)))


def matted(image: Array, window: Box, logits: Array) -> Cut:
    """The cut-out for a mask's logits over a window of a photo, at the photo's own resolution."""
    if not (logits > 0).any():
        raise CutError("No outline was found for the person.")
    margin = 4 + 0.01 * window.height
    near = Box.around(logits > 0).padded(margin, margin).snapped(size_of(logits))
    pixels = shrink(near.crop(window.crop(image)), MAX_SIDE)
    rgba = cut_out(pixels, closed_form_matte(pixels, near.crop(logits)))
    return Cut.trimmed(Box.from_xywh(window.x0 + near.x0, window.y0 + near.y0, near.width, near.height), rgba)


def _to_uint8(values: Array) -> Array:
    return cv2.convertScaleAbs(values.clip(0, 1), alpha=255)
