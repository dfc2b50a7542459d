"""Recolours a cut-out's clothes. Folds and patterns stay, as differences of brightness."""

import cv2
import numpy as np

from compositor.core.geometry import Array, resize, size_of
from compositor.core.outfit import GARMENTS, GRID, Dye, Outfit, Part, decode_parts
from compositor.render.colour import luma

# All by eye.
_EDGE_CELLS = 1
"""How far from its outline in the map a garment's true edge is looked for."""
_SAMPLE_CELLS = 2.5
"""The sigma of the neighbourhood that gives the colours on either side of that edge."""
_DISTINCT = 0.06
"""Colours much nearer than this, in sRGB from 0 to 1, cannot place an edge, and the map's own outline is used."""
_VEIL = 0.12
"""Added to brightness before shading is read from it, so that the noise in black cloth is not taken for folds."""


def dressed(cutout: Array, outfit: Outfit | None) -> Array:
    """An unflipped (h, w, 4) uint8 cut-out, at any scale, with the outfit's colours. Alpha does not change."""
    if outfit is None:
        return cutout
    labels = decode_parts(outfit.parts)
    result = cutout.copy()
    for name, part in GARMENTS.items():
        dye = getattr(outfit, name)
        if dye is None or (own := colour_of(cutout, labels, part)) is None:
            continue
        share = coverage(cutout, labels, part)
        inside = share > 0
        old = cutout[inside, :3] / np.float32(255)
        change = share[inside, None] * (_dyed(old, own, dye) - old)
        result[inside, :3] = (result[inside, :3] + 255 * change + 0.5).clip(0, 255)
    return result


def colour_of(cutout: Array, labels: Array, part: Part) -> Array | None:
    """(3,) sRGB from 0 to 1: the median colour of a part of a uint8 cut-out. None if it has no such part."""
    small = cv2.resize(cutout, GRID, interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = small[(labels == part) & (small[..., 3] > 127), :3]
    return np.median(pixels, axis=0).astype(np.float32) / 255 if len(pixels) else None


def coverage(cutout: Array, labels: Array, part: Part) -> Array:
    """(h, w) float32 from 0 to 1: how much of each pixel of a uint8 cut-out is this garment.

    The map is coarser than the cut-out. Along its outline, a pixel counts by where its colour lies between the
    garment's nearby colour and that of what borders it.
    """
    size = size_of(cutout)
    small = resize(cutout, GRID).astype(np.float32) / 255
    solid = small[..., 3] > 0.5
    # The soft fringe has no label of its own, so it takes that of the nearest labelled part of the body.
    cloth = labels == part
    others = solid & ~cloth
    cloth = cloth | (~solid & (_distance_to(cloth) < _distance_to(others)))
    square = np.ones((2 * _EDGE_CELLS + 1,) * 2, np.uint8)
    core = cv2.erode(cloth.astype(np.uint8), square)
    reach = cv2.dilate(cloth.astype(np.uint8), square)

    share = cv2.resize(core, size, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float32)
    edge = cv2.resize(reach - core, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    ours, theirs = (resize(_nearby_colour(small, side), size)[edge] for side in (cloth & solid, others))
    outline = resize(cloth.astype(np.float32), size)[edge]
    apart = ours - theirs
    along = ((cutout[edge, :3] / np.float32(255) - theirs) * apart).sum(1)
    by_colour = (along + _DISTINCT**2 * outline) / ((apart**2).sum(1) + _DISTINCT**2)
    share[edge] = (2 * by_colour + outline - 1).clip(0, 1)
    return share * (cutout[..., 3] > 0)


def _distance_to(cells: Array) -> Array:
    return cv2.distanceTransform((~cells).astype(np.uint8), cv2.DIST_L2, 3)


def _nearby_colour(small: Array, cells: Array) -> Array:
    """(196, 98, 3): around each cell, the mean colour of the chosen cells."""
    weighted = cv2.GaussianBlur(small * cells[..., None], (0, 0), _SAMPLE_CELLS)
    weight = cv2.GaussianBlur(cells.astype(np.float32), (0, 0), _SAMPLE_CELLS)
    return weighted[..., :3] / np.maximum(weight, 1e-6)[..., None]


def _dyed(rgb: Array, own: Array, dye: Dye) -> Array:
    """(N, 3) pixels of cloth whose typical colour is `own`, as if that were `dye`.

    Shade darkens the dye. Whatever is much brighter than the cloth, such as a shirt under a jacket, fades to white.
    """
    colour = np.array(dye, np.float32)
    old, new = luma(own), max(float(luma(colour)), 1e-3)
    brightness = luma(rgb)[:, None]
    shading = (brightness + _VEIL) / (old + _VEIL)
    darker = colour * shading
    # Rises as fast as a dye under more light would, and levels off short of the brighter of white and itself.
    room = max(1 - new, 1e-3)
    lighter = colour + (1 - colour) * np.tanh((shading - 1) * (new + _VEIL / 2) / room) * 0.9
    return np.where(shading < 1, darker, lighter)
