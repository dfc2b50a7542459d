"""The four matchers behind one call, each with or without shape labels."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from compositor.core.geometry import Array, pixel_grid, size_of
from compositor.correspondence import patchmatch
from compositor.correspondence.sift import Described, dense_sift
from compositor.correspondence.sift_flow import scale_space_flow, sift_flow
from compositor.correspondence.spatial_pyramid import spatial_pyramid


class Picture(NamedTuple):
    pixels: Array
    """(H, W, 3) uint8."""
    labels: Array
    """(H, W) int32, none negative."""

    def described(self) -> Described:
        return Described(dense_sift(self.pixels), self.labels)


class Match(NamedTuple):
    flow: Array
    """(H, W, 2) int32: from each pixel of the target to its match in the source, as (dx, dy)."""
    matched: Array
    """(H, W) bool: whether that is a pixel of the source with the same label. Never, if the source lacks the label."""

    def warp(self, source: Array) -> Array:
        """The source's pixels in the target's shape, and black where nothing matched."""
        places = (pixel_grid(size_of(self.flow)) + self.flow).astype(np.float32)
        return np.where(self.matched[..., None], cv2.remap(source, places, None, cv2.INTER_NEAREST), 0)


def _patchmatch(target: Picture, source: Picture, seed: int) -> Array:
    field = patchmatch.initial_field(target.labels, source.labels, seed)
    patchmatch.improve(
        field, (target.pixels, source.pixels), (target.labels, source.labels), radius=4, rounds=8, seed=seed
    )
    return np.where(field < 0, 0, field - pixel_grid(size_of(field)))


MATCHERS: dict[str, Callable[[Picture, Picture, int], Array]] = {
    "patchmatch": _patchmatch,
    "siftflow": lambda target, source, _: sift_flow(target.described(), source.described()),
    "dsp": lambda target, source, _: spatial_pyramid(target.described(), source.described()),
    "ssf": lambda target, source, _: scale_space_flow(*target, source.described())[0],
}


def match(
    matcher: str, target: Array, source: Array, labels: tuple[Array, Array] | None = None, seed: int = 0
) -> Match:
    """Match each pixel of one (H, W, 3) uint8 picture to one of another, keeping to their labels if given."""
    target_labels, source_labels = labels or (np.zeros(target.shape[:2]), np.zeros(source.shape[:2]))
    first = Picture(np.array(target, order="C"), np.array(target_labels, np.int32, order="C"))
    second = Picture(np.array(source, order="C"), np.array(source_labels, np.int32, order="C"))
    flow = MATCHERS[matcher](first, second, seed).astype(np.int32)
    places = pixel_grid(size_of(flow)) + flow
    nearest = places.clip(0, np.array(size_of(source)) - 1)
    return Match(flow, (places == nearest).all(-1) & (second.labels[nearest[..., 1], nearest[..., 0]] == first.labels))
