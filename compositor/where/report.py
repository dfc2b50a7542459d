"""What `analyze` tells its users about a photo, as arrays and as files."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from compositor.analysis.camera import camera
from compositor.analysis.ground_map import map_ground
from compositor.analysis.scene import Scene
from compositor.analysis.sun import main_light
from compositor.core.camera import FULL_FRAME
from compositor.core.document import ADULT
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
    sun: dict[str, float] | None
    """The `direction` and `length` of shadows, as the API's `sun` edit takes them. None without direct sun."""
    camera: dict[str, float]
    """`focal` in millimetres on full frame, `roll` and `convergence` in degrees, and `height` in metres."""
    overlay: Array
    """(h, w, 3) uint8 sRGB: a small copy of the photo, with the above drawn on it."""


def report(scene: Scene) -> Report:
    ground_map = map_ground(scene)
    light = main_light(scene)
    lens = camera(scene)
    return Report(
        sun={"direction": round(light.direction, 1), "length": round(light.length, 2)} if light.is_sunny else None,
        camera={
            "focal": round(lens.focal * FULL_FRAME, 1),
            "roll": lens.roll,
            "convergence": lens.convergence,
            "height": round(ADULT / ground_map.plane.slope, 2),
        },
        ground=ground_map.ground,
        height=ground_map.height_grid(),
        horizon=float(ground_map.plane.through(scene.to_photo).horizon),
        overlay=overlay(scene, ground_map),
    )


def _png(report: Report) -> bytes:
    content = io.BytesIO()
    Image.fromarray(report.overlay).save(content, "PNG")
    return content.getvalue()


def _npz(report: Report) -> bytes:
    content = io.BytesIO()
    np.savez(content, ground=report.ground, height=report.height)
    return content.getvalue()


def _json(report: Report) -> bytes:
    return json.dumps(
        {"horizon": round(report.horizon, 1), "sun": report.sun, "camera": report.camera}, indent=2
    ).encode()


FILES: dict[str, Callable[[Report], bytes]] = {".png": _png, ".npz": _npz, ".json": _json}
"""The writer for each suffix. The command writes them all; the library's `save` writes one."""
