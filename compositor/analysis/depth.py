"""Depth order. Depth is given as a base row: the row of the ground directly below a thing."""

import cv2
import numpy as np

from compositor.analysis.prediction import prediction
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.surfaces import ground_of, surfaces
from compositor.analysis.survey import points_of, survey
from compositor.core.geometry import Array
from compositor.core.plane import Plane

_BANDS = 6
"""The network's depths are calibrated against the plane at this many distances."""


def positions(scene: Scene) -> Array | None:
    """(H, W, 3) float32 over the view: metres right, up from the main ground, and forward from the camera.

    The sky is NaN. None without a depth pass.
    """
    if not (measured := survey(scene)):
        return None

    def compute() -> Arrays:
        return {"points": cv2.resize(points_of(scene, measured), scene.size, interpolation=cv2.INTER_NEAREST_EXACT)}

    return scene.in_memory("positions", compute)["points"]


def base_rows(scene: Scene, plane: Plane) -> Array:
    """(rows, columns), spanning the view: the base row of what each cell shows, in the view's pixels. Larger is nearer.

    The network's depths have the right order, but not quite the plane's scale. So they are mapped through the rows of
    the visible ground that has each depth. A depth pass gives them exactly.
    """
    if measured := survey(scene):
        return measured.bases * scene.size[1]
    scale = prediction(scene)["scale"]
    rows = np.broadcast_to((np.arange(len(scale))[:, None] + 0.5) / len(scale) * scene.size[1], scale.shape)
    ground = (ground_of(surfaces(scene)) > 0.7) & (rows > plane.horizon + 0.02 * scene.size[1])
    if ground.sum() < 2 * _BANDS:
        return plane.horizon + np.exp(scale) * scene.size[1] / plane.slope
    order = np.argsort(scale[ground])
    depths = scale[ground][order]
    offsets = (np.log(rows[ground] - plane.horizon) - scale[ground])[order]
    depths, offsets = (
        np.array([np.median(band) for band in np.array_split(values, _BANDS)]) for values in (depths, offsets)
    )
    return plane.horizon + np.exp(scale + np.interp(scale, depths, offsets))
