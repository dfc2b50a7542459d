"""Finds a cut-out's skin, hair, and upper and lower clothes, with a small network on DINOv2's patches."""

from functools import cache
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from compositor.core.geometry import Array
from compositor.core.outfit import GARMENTS, GRID, Part, encode_parts
from compositor.networks import weights
from compositor.people.appearance import on_grey

if TYPE_CHECKING:
    from compositor.networks.bundle import Networks

CELLS = 7
"""A patch spans this many cells of the map, each way."""
PATCHES = (GRID[0] // CELLS, GRID[1] // CELLS)
_CANVAS = (14 * PATCHES[0], 14 * PATCHES[1])
# Chosen by eye, and checked on held-out people.
_ROUNDS = 3
_OFFSETS = (-6, -3, -1, 0, 1, 3, 6)
_COLOUR_SIGMA = 14
"""In levels of 255."""
_AGREEMENT = 4
"""What the vote of similar neighbours adds to a label's logit, at most."""
_BODY_DOUBT = 0.25
"""A cell is not clothing if it is skin or hair with this probability: a missed cuff shows less than a blue hand."""


def parse(networks: "Networks", rgba: Array) -> str:
    """The parts of an (H, W, 4) uint8 cut-out, as `core.outfit.encode_parts` gives them."""
    return encode_parts(labels(patches(networks, rgba), rgba))


def patches(networks: "Networks", rgba: Array) -> Array:
    """(28, 14, 384): DINOv2's features of the cut-out, stretched to one shape and shown on grey."""
    tokens = networks.dino.tokens(np.ascontiguousarray(on_grey(rgba, _CANVAS)[..., :3]))
    return tokens[1:].reshape(*PATCHES[::-1], -1)


def labels(features: Array, rgba: Array, tensors: dict[str, Array] | None = None) -> Array:
    """(196, 98) `Part` values, from a cut-out and its `patches`. `tensors` default to ours."""
    small = on_grey(rgba, GRID)
    chances = _along_edges(logits(features, tensors or shipped()), small)
    found = chances.argmax(-1)
    body = chances[..., [Part.SKIN, Part.HAIR]]
    doubtful = np.isin(found, list(GARMENTS.values())) & (body.sum(-1) > _BODY_DOUBT)
    found[doubtful] = np.where(body[doubtful].argmax(-1), Part.HAIR, Part.SKIN)
    found[small[..., 3] == 0] = Part.OTHER
    _join_strays(found)
    return found


def logits(features: Array, tensors: dict[str, Array]) -> Array:
    """(196, 98, parts). Each patch is narrowed, joined with its eight neighbours, and spread over its cells."""
    rows, columns = features.shape[:2]
    narrow = np.pad(np.maximum(features @ tensors["narrow"] + tensors["narrow_bias"], 0), ((1, 1), (1, 1), (0, 0)))
    around = np.concatenate([narrow[y : y + rows, x : x + columns] for y, x in product(range(3), repeat=2)], -1)
    cells = np.maximum(around @ tensors["join"] + tensors["join_bias"], 0) @ tensors["out"]
    return cells.reshape(rows, columns, CELLS, CELLS, -1).swapaxes(1, 2).reshape(rows * CELLS, columns * CELLS, -1)


@cache
def shipped() -> dict[str, Array]:
    return weights.PARSER.read()[0]


def _join_strays(found: Array) -> None:
    """Change a map in place, so that a patch of one garment that lies on the wrong side of the other joins that."""
    for stray, host, side in ((Part.UPPER, Part.LOWER, 1), (Part.LOWER, Part.UPPER, -1)):
        view = found[::side]
        pieces, count = ndimage.label(view == stray)
        beyond_host = np.logical_or.accumulate(view == host)
        for number in range(1, count + 1):
            piece = pieces == number
            if beyond_host[piece].mean() > 0.5 and piece.sum() < (view == host).sum():
                view[piece] = host


def _along_edges(scores: Array, small: Array) -> Array:
    """Probabilities whose borders follow the picture's: mean-field rounds in which cells of like colour agree."""
    reach = max(_OFFSETS)
    # As planes, over which NumPy broadcasts several times as fast.
    margin = ((0, 0), (reach, reach), (reach, reach))
    windows = [
        np.s_[:, reach + y : reach + y + GRID[1], reach + x : reach + x + GRID[0]]
        for y, x in product(_OFFSETS, repeat=2)
    ]
    pixels, scores = (np.moveaxis(values, -1, 0).astype(np.float32, order="C") for values in (small, scores))
    padded = np.pad(pixels, margin)
    likeness = np.array([_likeness(pixels, padded[window]) for window in windows])
    likeness /= likeness.sum(0) + 1e-6
    chances = softmax(scores, 0)
    for _ in range(_ROUNDS):
        votes = np.pad(chances, margin)
        agreed = sum(weight * votes[window] for weight, window in zip(likeness, windows, strict=True))
        chances = softmax(scores + _AGREEMENT * agreed, 0)
    return np.moveaxis(chances, 0, -1)


def _likeness(pixels: Array, neighbours: Array) -> Array:
    distance = np.square(pixels[:3] - neighbours[:3]).sum(0)
    return np.exp(-np.minimum(distance / (2 * _COLOUR_SIGMA**2), 30)) * neighbours[3]
