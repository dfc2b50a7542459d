"""What `analyze` tells its users about a photo, as arrays and as files."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.core.geometry import Array
from compositor.where.overlay import overlay


@dataclass(frozen=True, eq=False)
class Report:
    ground: Array
    """(rows, columns) float, spanning the photo: the probability that a person can stand in each cell."""
    height: Array
    """On the same grid: the height of an adult whose feet are in each cell, as a fraction of the photo's height."""
    horizon: float
    """The horizon's row, in the upright photo's pixels. It may lie outside the photo."""
    overlay: Array
    """(h, w, 3) uint8 sRGB: a small copy of the photo, with the above drawn on it."""


def report(scene: Scene) -> Report:
    ground_map = map_ground(scene)
    return Report(
        ground=ground_map.ground,
        height=ground_map.height_grid(),
        horizon=float(ground_map.plane.through(scene.to_photo).horizon),
        overlay=overlay(scene.view, ground_map),
    )


def _png(report: Report) -> bytes:
    content = io.BytesIO()
    Image.fromarray(report.overlay).save(content, "PNG")
    return content.getvalue()


def _npz(report: Report) -> bytes:
    content = io.BytesIO()
    np.savez(content, ground=report.ground, height=report.height)
    return content.getvalue()


FILES: dict[str, Callable[[Report], bytes]] = {".png": _png, ".npz": _npz}
"""The writer for each suffix. The command writes them all; the library's `save` writes one."""
