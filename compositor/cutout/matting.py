"""From a rough mask to an alpha matte, and from a matte to a cut-out with no fringe."""

import cv2
import numpy as np
import pymatting

from compositor.geometry import Array, resize, size_of


def trimap(mask: Array, band: float) -> Array:
    """(H, W) float: 1 inside a bool mask, 0 outside, and 0.5 within `band` pixels of its outline."""
    inside, outside = (cv2.distanceTransform(m.astype(np.uint8), cv2.DIST_L2, 5) for m in (mask, ~mask))
    spine = mask & (inside >= cv2.dilate(inside, np.ones((5, 5)))) & (inside > band / 2)
    return np.where((inside > band) | spine, 1.0, np.where(outside > band, 0.0, 0.5))


def closed_form_matte(image: Array, logits: Array) -> Array:
    """(H, W) uint8 alpha by Levin et al. (2008), for a uint8 image and a mask's logits.

    Solved at twice the size, where a narrow band still holds enough pixels. Where colours cannot tell the person
    from the background the solution is mush, so it is averaged with the mask's own edge and then steepened.
    """
    double = (image.shape[1] * 2, image.shape[0] * 2)
    mask = resize(logits, double) > 0
    solved = pymatting.estimate_alpha_cf(resize(image, double) / 255, trimap(mask, 3.5))
    alpha = 0.65 * solved + 0.35 * cv2.GaussianBlur(mask.astype(np.float64), (0, 0), 1.0)
    return _bytes(resize(np.clip((alpha - 0.25) / 0.65, 0, 1), size_of(image)))


def knn_matte(image: Array, mask: Array) -> Array:
    """(H, W) uint8 alpha by Chen et al. (2013), the matting of the paper's section 5.3."""
    return _bytes(pymatting.estimate_alpha_knn(image / 255, trimap(mask, 2.5)))


def cut_out(image: Array, alpha: Array) -> Array:
    """(H, W, 4) uint8 RGBA, with the old background unmixed from the edge (Germer et al., 2020)."""
    colour = _bytes(pymatting.estimate_foreground_ml(image / 255, alpha / 255))
    colour[alpha == 0] = 0
    return np.dstack([colour, alpha])


def _bytes(values: Array) -> Array:
    return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)
