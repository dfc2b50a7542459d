"""Carries COCO's keypoints from annotated people to a cut-out that has none."""

from typing import NamedTuple

import numpy as np

from compositor.core.document import Keypoints
from compositor.core.geometry import Array, Box, Size, Transform, resize, size_of, warp
from compositor.correspondence.matching import match

DONORS = 5
"""How many annotated people vote on each joint."""
_CANVAS = (32, 64)
"""On `val`, joints land no nearer with a larger one, which takes three times as long."""
_MARGIN = 0.1
"""Around a person's box on the canvas, as a share of that box."""


class Aligned(NamedTuple):
    """A person's box, stretched onto a canvas that all people share."""

    pixels: Array
    """(H, W, 3) uint8."""
    inside: Array
    """(H, W) bool: the person's mask."""

    @classmethod
    def of(cls, image: Array, mask: Array, box: Box, canvas: Size = _CANVAS) -> "Aligned":
        onto = Transform.into(box.grown(1 + 2 * _MARGIN), canvas).box(Box(0, 0, *size_of(mask)))
        pixels, inside = (
            warp(layer, onto, Box(0, 0, *canvas)) for layer in (image, np.where(mask, np.uint8(255), np.uint8(0)))
        )
        return cls(pixels, inside > 127)

    @classmethod
    def of_cutout(cls, rgba: Array) -> "Aligned":
        small = resize(rgba, (2 * _CANVAS[0], 2 * _CANVAS[1]))
        inside = small[..., 3] > 127
        return cls.of(np.where(inside[..., None], small[..., :3], 0), inside, Box(0, 0, *size_of(small)))


def carried(points: Array, flow: Array) -> Array:
    """(N, 2) points, as fractions of a box, moved to another box by the median flow around each."""
    to_canvas = Transform.into(Box(0, 0, 1, 1).grown(1 + 2 * _MARGIN), size_of(flow))
    moved = []
    for point in points:
        x, y = np.clip(to_canvas.point(point), 0, size_of(flow))
        dx, dy = np.median(Box(x, y, x, y).padded(2, 2).crop(flow), (0, 1))
        moved.append(to_canvas.inverse.point((x + dx, y + dy)))
    return np.array(moved)


def transfer(cutout: Array, donors: list[tuple[Array, Keypoints]]) -> Keypoints:
    """For an RGBA cut-out: each joint's median place, over the donors' cut-outs that have it labelled."""
    own = Aligned.of_cutout(cutout)
    votes = []
    for rgba, keypoints in donors:
        donor = Aligned.of_cutout(rgba)
        joints = np.array(keypoints)
        flow = match("siftflow", donor.pixels, own.pixels, (donor.inside, own.inside)).flow
        votes.append(np.where(joints[:, 2:] > 0, carried(joints[:, :2], flow).clip(0, 1), np.nan))
    if not votes:
        return ()
    places = np.ma.median(np.ma.masked_invalid(votes), 0).filled(-1).round(4).tolist()
    return tuple((x, y, 2) if x >= 0 else (0, 0, 0) for x, y in places)
