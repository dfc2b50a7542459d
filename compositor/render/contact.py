"""How a person darkens the ground around their feet, by hiding part of the sky from it."""

import cv2
import numpy as np

from compositor.core.geometry import Array

_REACHES = (0.008, 0.025, 0.07, 0.18)
"""The sigmas, in heights of the person, of the four blurs of the soles that the darkening is a sum of."""
_OFFSET = 0.2
"""How far the fifth shape is moved away from the light, in heights of the person."""
_SOLE_DEPTH = 0.03
"""A shoe covers about this many heights of ground, towards and away from the camera."""


def contact_shapes(soles: Array, height: float, squash: float, direction: float) -> Array:
    """(5, h, w) from 0 to 1: the shapes that `Light.contact_profile` weights, from an (h, w) mask of the soles.

    Four are ever wider blurs along the ground. The fifth is the widest again, moved towards `direction`, in degrees as
    in `Light`. `height` is the person's, in the mask's pixels, and `squash` is as in `Perspective`.
    """
    shapes = []
    for reach in _REACHES:
        down = np.hypot(reach * squash, 0.004 + _SOLE_DEPTH * squash * reach / (reach + 0.03)) * height
        # Wide blurs are made on a smaller grid, which is as good and far quicker.
        step = max(int(min(reach * height, down) / 2), 1)
        small = (
            cv2.blur(soles, (step, step))[step // 2 :: step, step // 2 :: step] if step < min(soles.shape) else soles
        )
        blurred = cv2.GaussianBlur(
            small, (0, 0), reach * height / step, sigmaY=down / step, borderType=cv2.BORDER_CONSTANT
        )
        shapes.append(cv2.resize(blurred, soles.shape[::-1]) / max(blurred.max(), 1e-6))
    angle = np.radians(direction)
    shift = np.array([[1, 0, _OFFSET * height * np.cos(angle)], [0, 1, _OFFSET * height * squash * np.sin(angle)]])
    return np.array([*shapes, cv2.warpAffine(shapes[-1], shift, soles.shape[::-1])])
