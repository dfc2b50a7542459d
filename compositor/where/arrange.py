"""Arranges N people on free ground: spread in depth and across it, some alone and some in pairs."""

import numpy as np

from compositor.geometry import Array, Box, resize, size_of
from compositor.scene import Scene
from compositor.where.room import ASPECT, crowds, firm_ground, room
from compositor.where.spots import Draw, Layout, Spot, shortfall
from compositor.where.survey import Survey, survey

PROMINENT = 0.2
"""The first person is at least this share of the photo's height, wherever the ground allows."""
_PAIRED = 0.3
_HEIGHT_SPREAD = 0.03
_LEAST_GROUND = 0.01


def place_on_ground(scene: Scene, count: int, draw: Draw) -> Layout:
    return arrange(survey(scene), count, draw.random(0))


def arrange(land: Survey, count: int, random: np.random.Generator) -> Layout:
    if (land.ground > 0.75).mean() < _LEAST_GROUND:
        return Layout([], shortfall(0, count, "this photo shows no ground to stand on."))
    free, appeal = room(land), _appeal(land)
    x, y = land.cell_centres()
    heights = land.plane.height_at(y)
    spots: list[Spot] = []
    # A few large people can hide all the ground, so the more are wanted, the smaller they are liked.
    liked = land.size[1] * 0.34 * min((3 / count) ** 0.3, 1)
    appeal -= 1.6 * np.log(np.maximum(heights, 1) / liked) ** 2
    while len(spots) < count and free.any():
        choices, beside = free, None
        if not spots:
            choices = free & (heights >= min(PROMINENT * land.size[1], 0.9 * heights[free].max()))
        elif spots[-1].beside is None and random.random() < _PAIRED:
            last = spots[-1].box
            next_to = (
                free
                & (np.abs(x - last.centre[0]) < 0.48 * last.height)
                & (np.abs(y - last.y1) < 0.025 * last.height + 2)
            )
            if next_to.any():
                choices, beside = next_to, len(spots) - 1
        # Coarse noise, so that a copy of the photo at another size or quality gets the same arrangement.
        luck = resize(random.gumbel(size=(12, 16)), size_of(free))
        cell = np.unravel_index(np.where(choices, appeal + 1.3 * luck, -np.inf).argmax(), free.shape)
        height = float(heights[cell] * np.clip(random.normal(1, _HEIGHT_SPREAD), 0.94, 1.05))
        box = Box.standing((float(x[cell]), float(y[cell])), ASPECT * height, height)
        spots.append(Spot(box, beside))
        free = free & ~crowds(land, box)
        appeal -= 2.0 * np.exp(-(((x - box.centre[0]) / (0.15 * land.size[0])) ** 2))
        appeal -= 1.5 * np.exp(-((np.log(np.maximum(heights, 1) / height) / 0.15) ** 2))
    reason = (
        "the rest of the ground is taken or too near."
        if spots
        else "the ground is too near, too far or too cluttered for a whole person."
    )
    return Layout(spots, shortfall(len(spots), count, reason))


def _appeal(land: Survey) -> Array:
    """Sure ground, off the road, and away from the frame's sides."""
    sideways = np.abs(2 * land.cell_centres()[0] / land.size[0] - 1)
    return 12 * np.log(firm_ground(land) + 1e-6) - 3.5 * land.road - 2 * sideways**6
