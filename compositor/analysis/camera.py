"""The lens, and how the verticals lean: the scene network's estimate, corrected by upright edges and what is known."""

import math

import numpy as np

from compositor.analysis.estimate import estimate, likely_focal
from compositor.analysis.ground_map import pivot_row, plane
from compositor.analysis.scene import Arrays, Scene
from compositor.analysis.survey import survey
from compositor.analysis.verticals import fit_verticals, line_segments
from compositor.core.camera import Camera

_TRUST = 0.5
"""The share of the network's lean that is kept without edges to confirm it, since a wrong lean shows. By eye."""


def camera(scene: Scene) -> Camera:
    """The photo's focal length, roll and convergence. Worked out once, and stored with the scene."""

    def fit() -> Arrays:
        edges = line_segments(scene.view)
        if _knows_pitch(scene):
            ground = plane(scene)
            # Verticals lean more the lower they are in the picture, and people are where the ground is.
            convergence = ground.tilt * scene.size[1] / (1 - ground.tilt * (pivot_row(scene) - ground.horizon))
            roll = fit_verticals(edges, scene.size, 0, convergence)[0] if abs(convergence) < 0.1 else 0
        else:
            first = (_TRUST * float(estimate(scene)[name]) for name in ("roll", "convergence"))
            roll, convergence = fit_verticals(edges, scene.size, *first)
        return {"camera": np.append(focal_length(scene), np.degrees([roll, convergence]).round(2))}

    return Camera(*scene.derived("camera", fit)["camera"].tolist())


def focal_length(scene: Scene) -> float:
    """As a multiple of the photo's longer side."""
    measured = survey(scene)
    focal = (measured.lens.focal if measured else likely_focal(scene)) * scene.size[1] / max(scene.size)
    return round(focal, 4 if measured or scene.known.focal else 2)


def pitch(scene: Scene) -> float:
    """How many degrees the camera looks down. 0 for a level camera with a shifted lens, if that is known."""
    if measured := survey(scene):
        return math.degrees(measured.lens.pitch)
    ground = plane(scene)
    if _knows_pitch(scene) and not ground.tilt:
        return 0
    return math.degrees(math.atan((0.5 - ground.horizon / scene.size[1]) / likely_focal(scene)))


def _knows_pitch(scene: Scene) -> bool:
    return bool(scene.known.depth or (scene.known.focal and scene.known.horizon is not None))
