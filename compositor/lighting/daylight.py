"""Reads one direction, length and strength of shadow from the photo's own.

A wrong hard shadow is worse than none, so the less evidence there is, the shorter and softer the shadow.
"""

import math

import cv2
import numpy as np

from compositor.analysis.ground_map import grounded, plane
from compositor.analysis.scene import Scene
from compositor.analysis.sun import ground_mask, shadow_patches, sunniness
from compositor.core.document import Light
from compositor.core.geometry import Array, Box, resize
from compositor.render.colour import luma


_SUNNY = 0.6
_ANGLES = np.radians(np.arange(0, 360, 7.5))
_STEPS = np.arange(0.15, 2.2, 0.05)
"""Distances along the ground from the foot of a person or an object, in its own heights."""
_NEAR = 13
"""How many of those steps decide the direction."""
_MARGIN = 0.07
"""By how much the best direction must beat every one in the opposite half."""
_SKYLIGHT = (0.04, 0.07, 0.14)


def light_of(scene: Scene) -> Light:
    if sunniness(scene) < _SUNNY:
        return Light()
    chance, darkness = resize(shadow_patches(scene), scene.size), _darkness(scene)
    shadows = chance * (0.3 + 0.7 * np.minimum(darkness / 0.35, 1))
    if ray := _from_objects(scene, shadows):
        (angle, length), softness = ray, 0.011
        depth = np.percentile(darkness[chance >= 0.7 * chance.max()], 92)
        strength = float(np.clip(1.1 * (1 - math.exp(-depth)), 0.45, 0.75))
    else:
        sideways = 0.6 * _from_edges(scene, shadows)
        # Away from the camera: a short shadow in front of the feet makes a person hover.
        angle, length, softness = math.atan2(-0.15, sideways), math.hypot(0.15, sideways), 0.018
        strength = 0.55
    return Light(
        direction=round(math.degrees(angle), 1),
        length=round(length, 2),
        softness=softness,
        strength=round(strength, 2),
        tint=_SKYLIGHT,
    )


def _darkness(scene: Scene) -> Array:
    """(H, W): how far the ground's log brightness is below that of the lit ground nearby."""
    ground = ground_mask(scene)
    brightness = np.log(cv2.GaussianBlur(luma(scene.view.astype(np.float32)), (0, 0), 1.2) + 8) * ground
    coarse = resize(brightness, (scene.size[0] // 8, scene.size[1] // 8))
    lit = resize(cv2.blur(cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((9, 9))), (3, 3)), scene.size)
    return (lit - brightness).clip(0) * ground


def _from_objects(scene: Scene, shadows: Array) -> tuple[float, float] | None:
    """The angle and length of the shadows that run from the feet of people and things, if they agree."""
    casters = [box for name, box in grounded(scene) if name and box.height > 30]
    if not casters:
        return None
    rays = np.ma.masked_invalid([_rays(shadows, box, plane(scene).horizon) for box in casters])
    sizes, near = [box.height for box in casters], rays[..., :_NEAR]
    scores = np.average(near.filled(0).sum(2) / (near.count(2) + 2), 0, sizes)
    best = int(scores.argmax())
    if scores[best] - scores[np.cos(_ANGLES - _ANGLES[best]) < 0].max() < _MARGIN:
        return None
    # The shadow ends where its running sum, less a growing toll, peaks. It may go on beyond the frame.
    along = np.ma.filled(np.ma.average(rays[:, best], 0, sizes), 0.45 * scores[best])
    end = int(np.cumsum(along - (0.35 + 0.35 * _STEPS) * scores[best]).argmax())
    return float(_ANGLES[best]), float(_STEPS[end]) + 0.1


def _rays(shadows: Array, box: Box, horizon: float) -> Array:
    """(angles, steps): the shadow along each ray from the foot of a box. NaN beyond the picture."""
    squash = min(max((box.y1 - horizon) / max(shadows.shape), 0.12), 0.8)

    def look(aside: float) -> Array:
        offsets = np.exp(1j * _ANGLES)[:, None] * (_STEPS + 1j * aside) * box.height
        x, y = box.foot[0] + offsets.real, box.y1 - 0.02 * box.height + squash * offsets.imag
        return cv2.remap(shadows, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, borderValue=np.nan)

    return np.mean([look(aside) for aside in (-0.08, 0, 0.08)], 0)


def _from_edges(scene: Scene, shadows: Array) -> float:
    """From -1 to 1: whether shadows lie to the left or to the right of whatever is not ground, such as walls."""
    reach = np.ones((1, scene.size[0] // 6), np.uint8)
    solid = (~ground_mask(scene)).astype(np.uint8)
    beside = (cv2.dilate(solid, reach, anchor=(anchor, 0)) > solid for anchor in (0, reach.size - 1))
    left, right = ((shadows * ground).sum() / (ground.sum() + 0.005 * solid.size) for ground in beside)
    return float((right - left) / (right + left + 0.01))
