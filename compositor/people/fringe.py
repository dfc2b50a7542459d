"""Removes the old background's colour from the edge of a cut-out that was made elsewhere."""

import cv2
import numpy as np

from compositor.core.geometry import Array
from compositor.people.foreground import cut_out

# All by eye.
_OPAQUE = 250
_MARGIN = 4
"""Transparent pixels put around the cut-out, so that its edge has a background everywhere."""
_REACH = 4
"""How far, in pixels, the nearest solid colour is trusted to be the edge's own."""
_HARD_EDGE = 0.1
"""An outline is hard if less than this share of it is translucent."""


def defringed(rgba: Array) -> Array:
    """An (H, W, 4) uint8 cut-out with the same alpha, and the colour of its edge estimated again.

    A soft edge that was blended with white, black or another colour is unmixed, and a clean one is left alone.
    A hard edge has no alpha to unmix by, so its outermost pixels take the colour from just inside.
    """
    padded = np.pad(rgba, [(_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)])
    colour = padded[..., :3]
    alpha = padded[..., 3]
    solid = _eroded(alpha >= _OPAQUE)
    if not solid.any():
        return rgba
    inner, distance = _nearest_colour(colour, solid)
    near = distance <= _REACH
    outline = (alpha > 0) & ~_eroded(alpha > 0)
    translucent = (alpha > 0) & (alpha < _OPAQUE)
    edge = translucent & near

    if translucent[outline].mean() < _HARD_EDGE:
        colour[outline & near] = inner[outline & near]
    elif edge.any() and (background := _background(colour[edge], inner[edge], alpha[edge])) is not None:
        blended = np.where(alpha[..., None] > 0, colour, background)
        colour[translucent] = cut_out(blended, alpha)[translucent, :3]
    return padded[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def _background(seen: Array, inner: Array, alpha: Array) -> Array | None:
    """The (3,) uint8 colour that (N, 3) edge pixels were blended with, by least squares.

    None if they are closer to the `inner` colours beside them than to any such blend.
    """
    share = alpha[:, None] / 255
    left_over = seen - share * inner
    background = np.clip(((1 - share) * left_over).sum(0) / ((1 - share) ** 2).sum(), 0, 255)
    error_if_blended = np.square(left_over - (1 - share) * background).sum()
    error_if_clean = np.square(seen.astype(float) - inner).sum()
    return np.rint(background).astype(np.uint8) if error_if_blended < error_if_clean else None


def _nearest_colour(colour: Array, solid: Array) -> tuple[Array, Array]:
    """For each pixel, the (H, W, 3) colour of the nearest solid one, and the (H, W) distance to it."""
    distance, labels = cv2.distanceTransformWithLabels(
        (~solid).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    palette = np.zeros((labels.max() + 1, 3), np.uint8)
    palette[labels[solid]] = colour[solid]
    return palette[labels], distance


def _eroded(mask: Array) -> Array:
    return cv2.erode(mask.astype(np.uint8), np.ones((3, 3))) > 0
