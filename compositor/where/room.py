"""Which foot points have ground under them and free space above."""

import cv2
import numpy as np

from compositor.geometry import Array, Box
from compositor.where.survey import Survey

ASPECT = 0.38
"""A standing person's width over their height."""
SHORTEST, TALLEST = 0.06, 0.85
"""As fractions of the photo's height."""
_SURE = 0.75


def firm_ground(land: Survey) -> Array:
    """For each cell, the least ground probability under a pair of feet placed there."""
    heights = land.plane.height_at(land.cell_centres()[1][:, 0])
    firm = np.zeros_like(land.ground)
    for row, height in enumerate(heights):
        across, back, front = (round(share * height / land.to_view.sx) for share in (0.17, 0.05, 0.015))
        band = land.ground[max(row - back, 0) : row + front + 1].min(0, keepdims=True)
        firm[row] = cv2.erode(band, np.ones((1, 2 * across + 1)))[0]
    return firm


def room(land: Survey) -> Array:
    """For each cell, whether an adult can stand there: on ground, wholly in the frame, and behind nothing."""
    x, y = land.cell_centres()
    heights = land.plane.height_at(y)
    width, height = land.size
    free = (firm_ground(land) > _SURE) & (heights > SHORTEST * height) & (heights < TALLEST * height)
    free &= (
        (np.minimum(x, width - x) > 0.27 * heights + 2) & (y > 1.08 * heights) & (y < 0.98 * height - 0.02 * heights)
    )
    for row in np.flatnonzero(free.any(1)):
        tall = heights[row, 0] / land.to_view.sy
        nearer = (land.bases[max(int(row - tall), 0) : row] > y[row, 0] + 0.02 * heights[row, 0]).mean(0, keepdims=True)
        free[row] &= cv2.dilate(nearer, np.ones((1, round(ASPECT * tall) | 1)))[0] < 0.08
    for person in land.people:
        free &= ~crowds(land, person, behind=0.25)
    for thing in land.things:
        free &= (y > thing.y1) | (covered(land, thing) < 0.05)
    return free


def covered(land: Survey, box: Box) -> Array:
    """For each cell, the overlap of `box` with an adult standing there, as a share of the smaller of the two."""
    x, y = land.cell_centres()
    heights = land.plane.height_at(y)
    wide = np.minimum(x + ASPECT * heights / 2, box.x1) - np.maximum(x - ASPECT * heights / 2, box.x0)
    high = np.minimum(y, box.y1) - np.maximum(y - heights, box.y0)
    return wide.clip(0) * high.clip(0) / np.maximum(np.minimum(ASPECT * heights**2, box.area), 1)


def crowds(land: Survey, person: Box, behind: float = 0) -> Array:
    """For each cell, whether an adult there would be in this person's way.

    They may cover the share `behind` of someone who is well behind them, and none of anyone else.
    """
    y = land.cell_centres()[1]
    return covered(land, person) > np.where(y > person.y1 + 0.15 * person.height, behind, 0)
